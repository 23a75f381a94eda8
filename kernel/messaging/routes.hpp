// Routes remembers the channels to the ranks of this node that an endpoint has sent to.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>

#include "kernel/object/units.hpp"

namespace weft {

class Channel;

// A cache, used under the lane's lock. Consecutive ranks never displace each other.
class Routes {
 public:
  Routes() = default;
  Routes(const Routes&) = delete;

  // Null unless it is remembered, so any number may be asked for.
  [[gnu::always_inline]] Channel* find(Rank rank) const {
    const Route& route = routes_[number(rank) & mask_];
    return route.rank == rank ? route.channel : nullptr;
  }

  // `neighbours` is how many such ranks there can be.
  void remember(Rank rank, Channel& channel, int neighbours) {
    if (routes_ == &only_ && neighbours > 1) {
      const unsigned count = std::bit_ceil(std::min<unsigned>(neighbours, most_routes));
      several_ = std::make_unique<Route[]>(count);
      routes_ = several_.get();
      mask_ = count - 1;
    }
    routes_[number(rank) & mask_] = {&channel, rank};
  }

 private:
  // A kibibyte for each communicator that sends.
  static constexpr unsigned most_routes = 64;

  struct Route {
    Channel* channel = nullptr;
    Rank rank{};
  };

  Route* routes_ = &only_;
  unsigned mask_ = 0;
  Route only_;
  std::unique_ptr<Route[]> several_;
};

}  // namespace weft

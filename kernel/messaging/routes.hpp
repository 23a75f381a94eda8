// Routes remembers the channels to ranks that an endpoint has sent to.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>

#include "kernel/object/units.hpp"

namespace weft {

class Channel;

// A cache, used under the lane's lock. Consecutive ranks never displace each other, nor those of other nodes the
// neighbours.
class Routes {
 public:
  // How many ranks there can be of each kind.
  struct Census {
    int near;
    int far;
  };

  Routes() = default;
  Routes(const Routes&) = delete;

  // Null unless it is remembered, so any number may be asked for.
  [[gnu::always_inline]] Channel* find(Rank rank) const { return near_route(rank).to(rank); }
  [[gnu::always_inline]] Channel* find_far(Rank rank) const {
    return far_count_ != 0 ? far_route(rank).to(rank) : nullptr;
  }

  void remember(Rank rank, Channel& channel, bool far, Census census) {
    if (routes_ == &only_ && (census.near > 1 || census.far > 0)) {
      mask_ = routes_for(census.near) - 1;
      far_count_ = census.far > 0 ? routes_for(census.far) : 0;
      several_ = std::make_unique<Route[]>(mask_ + 1 + far_count_);
      routes_ = several_.get();
    }
    (far ? far_route(rank) : near_route(rank)) = {&channel, rank};
  }

 private:
  // A kibibyte of each kind for each communicator that sends.
  static constexpr unsigned most_routes = 64;

  struct Route {
    Channel* to(Rank wanted) const { return rank == wanted ? channel : nullptr; }

    Channel* channel = nullptr;
    Rank rank{};
  };

  static unsigned routes_for(int ranks) { return std::bit_ceil(std::min<unsigned>(ranks, most_routes)); }
  Route& near_route(Rank rank) const { return routes_[number(rank) & mask_]; }
  Route& far_route(Rank rank) const { return routes_[mask_ + 1 + (number(rank) & (far_count_ - 1))]; }

  Route* routes_ = &only_;
  unsigned mask_ = 0;
  unsigned far_count_ = 0;
  Route only_;
  std::unique_ptr<Route[]> several_;
};

}  // namespace weft

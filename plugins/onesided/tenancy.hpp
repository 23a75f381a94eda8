// Tenancy says whether a rank may still touch its window's board and its neighbours' memory. Nothing tells the board's
// owner when the last neighbour has read that, so it stays safe to use once the board has been released: its states are
// numbers that only one team has, and whatever else it holds means that the rank has left.
#pragma once

#include <atomic>
#include <cstdint>

#include "schemas/teams.h"

namespace weft::onesided {

class Tenancy {
 public:
  enum class Stamp : std::uint64_t {};

  // Scrambled, so that no data of a program is likely to equal it.
  static Stamp stamp_of(const weft_team& team) { return Stamp{(team.context + 1) * 0x9e3779b97f4a7c15}; }

  void offer(Stamp stamp) { state_ = offered(stamp); }
  // False if the offer has been withdrawn.
  bool accept(Stamp stamp) { return change(offered(stamp), held(stamp)); }
  void withdraw_offer(Stamp stamp) { change(offered(stamp), 0); }
  void leave(Stamp stamp) { change(held(stamp), 0); }
  bool is_held(Stamp stamp) const { return state_ == held(stamp); }

 private:
  static std::uint64_t offered(Stamp stamp) { return static_cast<std::uint64_t>(stamp); }
  static std::uint64_t held(Stamp stamp) { return ~offered(stamp); }

  bool change(std::uint64_t from, std::uint64_t to) {
    return state_ == from && state_.compare_exchange_strong(from, to);
  }

  std::atomic<std::uint64_t> state_;
};

}  // namespace weft::onesided

// Transfers are sends and receives of plain bytes that are waited for together.
#pragma once

#include <vector>

#include "plugins/io/posix/failure.hpp"

namespace weft::posix {

// Throws nothing once it is made, so that no buffer is freed while a transfer uses it.
class Transfers {
 public:
  Transfers(weft_team& team, Outcome& outcome, std::size_t most_at_once) : team_(team), outcome_(outcome) {
    pending_.reserve(most_at_once);
  }

  void send(const void* from, Bytes size, int to, Tag tag) {
    begin(teams->begin_send, plain(from, size), to, tag, nullptr);
  }
  void receive(void* into, Bytes size, int from, Tag tag, weft_arrival* arrival = nullptr) {
    begin(teams->begin_receive, plain(into, size), from, tag, arrival);
  }

  void wait() {
    auto reap = [this] {
      while (!pending_.empty() && teams->reap(&team_, &pending_.back().transfer, pending_.back().arrival) != 0) {
        pending_.pop_back();
      }
      return pending_.empty();
    };
    teams->wait(&team_, holds<decltype(reap)>, &reap);
    // What a dead rank was to send is missing.
    outcome_.attempt([&] { check(teams->check(&team_)); });
  }

 private:
  struct Pending {
    weft_transfer* transfer;
    weft_arrival* arrival;
  };

  void begin(decltype(weft_team_services::begin_send) service, weft_buffer buffer, int peer, Tag tag,
             weft_arrival* arrival) {
    const TeamLock lock(team_);
    pending_.push_back({nullptr, arrival});
    const int error_class = service(&team_, &buffer, peer, tag, &pending_.back().transfer);
    outcome_.attempt([&] { check(error_class); });
  }

  weft_team& team_;
  Outcome& outcome_;
  std::vector<Pending> pending_;
};

}  // namespace weft::posix

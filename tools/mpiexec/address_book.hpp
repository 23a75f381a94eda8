// AddressBook holds the addresses that ranks have published, and tells each rank of those peers only that it has asked
// about. It keeps them up to date unasked, so that a swap or a restarted sidecar costs no round trip.
#pragma once

#include <unordered_map>

#include "tools/mpiexec/roster.hpp"

namespace weft::launch {

class AddressBook {
 public:
  explicit AddressBook(const Roster& roster) : roster_(roster) {}

  // Addresses are kept for open epochs only: the one in use and the one being prepared.
  void open(Epoch epoch) { epochs_[epoch]; }
  void close(Epoch epoch) { epochs_.erase(epoch); }

  void publish(Epoch epoch, int rank, std::string_view address);
  void ask(int asker, Epoch epoch, int rank);
  void announce_departure(int rank);

 private:
  void tell_address(int follower, Epoch epoch, int rank) const;
  void tell_departure(int follower, int rank) const;

  const Roster& roster_;
  std::map<Epoch, std::unordered_map<int, std::string>> epochs_;
  std::unordered_map<int, std::set<int>> followers_;
};

}  // namespace weft::launch

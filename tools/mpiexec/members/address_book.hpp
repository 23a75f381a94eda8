// AddressBook holds ranks' addresses, and tells each follower of those ranks only that it has asked about. It keeps
// them up to date unasked, so that a swap or a restarted sidecar costs no round trip. A follower is a rank of this host
// or a neighbour in the tree, so an address crosses each wire at most once, however many ranks want it.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <unordered_map>

#include "tools/mpiexec/members/recipient.hpp"

namespace weft::launch {

using Epoch = std::uint32_t;

class AddressBook {
 public:
  // `wanted` is called when a rank gets its first follower.
  explicit AddressBook(std::function<void(int rank)> wanted) : wanted_(std::move(wanted)) {}

  // Addresses are kept for open epochs only: the one in use and the one being prepared.
  void open(Epoch epoch) { epochs_[epoch]; }
  void close(Epoch epoch) { epochs_.erase(epoch); }

  void publish(Epoch epoch, int rank, std::string_view address, const std::string& host);
  void ask(const std::shared_ptr<Recipient>& asker, Epoch epoch, int rank);
  void announce_departure(int rank);

 private:
  struct Entry {
    std::string host;
    bool departed = false;
    std::set<std::weak_ptr<Recipient>, std::owner_less<>> followers;
  };

  void tell_address(Recipient& follower, Epoch epoch, int rank) const;

  std::function<void(int)> wanted_;
  std::map<Epoch, std::unordered_map<int, std::string>> epochs_;
  std::unordered_map<int, Entry> entries_;
};

}  // namespace weft::launch

#include "tools/mpiexec/members/address_book.hpp"

#include <utility>

namespace weft::launch {
namespace {

void tell_departure(Recipient& follower, int rank) {
  Weft__Agent__Departure departure = WEFT__AGENT__DEPARTURE__INIT;
  departure.rank = rank;
  follower.send(departure.base);
}

}  // namespace

void AddressBook::publish(Epoch epoch, int rank, std::string_view address, const std::string& host) {
  if (!epochs_.contains(epoch)) return;
  epochs_[epoch][rank] = address;
  Entry& entry = entries_[rank];
  entry.host = host;
  for (const auto& follower : entry.followers) {
    if (const auto present = follower.lock()) tell_address(*present, epoch, rank);
  }
}

void AddressBook::ask(const std::shared_ptr<Recipient>& asker, Epoch epoch, int rank) {
  Entry& entry = entries_[rank];
  if (entry.departed) return tell_departure(*asker, rank);
  const bool is_new = entry.followers.insert(asker).second;
  if (is_new && entry.followers.size() == 1) wanted_(rank);
  // A new follower has missed the address that the rank may have prepared for a later epoch.
  for (const auto& [open, addresses] : epochs_) {
    if ((open == epoch || (is_new && open > epoch)) && addresses.contains(rank)) tell_address(*asker, open, rank);
  }
}

void AddressBook::announce_departure(int rank) {
  Entry& entry = entries_[rank];
  entry.departed = true;
  for (const auto& follower : std::exchange(entry.followers, {})) {
    if (const auto present = follower.lock()) tell_departure(*present, rank);
  }
}

void AddressBook::tell_address(Recipient& follower, Epoch epoch, int rank) const {
  Weft__Agent__Address address = WEFT__AGENT__ADDRESS__INIT;
  address.epoch = epoch;
  address.rank = rank;
  address.address = ipc::bytes_field(epochs_.at(epoch).at(rank));
  address.host = ipc::text_field(entries_.at(rank).host);
  follower.send(address.base);
}

}  // namespace weft::launch

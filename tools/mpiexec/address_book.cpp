#include "tools/mpiexec/address_book.hpp"

#include "tools/mpiexec/hosts.hpp"

namespace weft::launch {

void AddressBook::publish(Epoch epoch, int rank, std::string_view address) {
  if (!epochs_.contains(epoch)) return;
  epochs_[epoch][rank] = address;
  for (const int follower : followers_[rank]) tell_address(follower, epoch, rank);
}

void AddressBook::ask(int asker, Epoch epoch, int rank) {
  if (roster_[rank].phase == Member::Phase::ended) return tell_departure(asker, rank);
  const bool is_new = followers_[rank].insert(asker).second;
  // A new follower has missed the address that the rank may have prepared for a later epoch.
  for (const auto& [open, addresses] : epochs_) {
    if ((open == epoch || (is_new && open > epoch)) && addresses.contains(rank)) tell_address(asker, open, rank);
  }
}

void AddressBook::announce_departure(int rank) {
  for (const int follower : followers_[rank]) tell_departure(follower, rank);
  followers_.erase(rank);
}

void AddressBook::tell_address(int follower, Epoch epoch, int rank) const {
  const std::string host = host_name();
  Weft__Agent__Address address = WEFT__AGENT__ADDRESS__INIT;
  address.epoch = epoch;
  address.rank = rank;
  address.address = ipc::bytes_field(epochs_.at(epoch).at(rank));
  address.host = ipc::text_field(host);
  if (Line* line = roster_[follower].line) line->send(address.base);
}

void AddressBook::tell_departure(int follower, int rank) const {
  Weft__Agent__Departure departure = WEFT__AGENT__DEPARTURE__INIT;
  departure.rank = rank;
  if (Line* line = roster_[follower].line) line->send(departure.base);
}

}  // namespace weft::launch

#include "kernel/link/address_book.hpp"

#include <utility>

namespace weft::link {

std::optional<std::string> AddressBook::locate(Epoch epoch, Rank peer, unsigned lanes, bool afresh) {
  {
    const std::lock_guard lock(mutex_);
    Entry& entry = entries_[epoch][peer];
    entry.users |= lanes;
    if (entry.address && !afresh) return entry.address;
    if (std::exchange(entry.waiting, entry.waiting | lanes) != 0) return {};
  }
  directory_->ask_address(epoch, peer);
  return {};
}

unsigned AddressBook::learn(Epoch epoch, Rank peer, std::string_view address, std::string_view host) {
  const std::lock_guard lock(mutex_);
  hosts_[peer] = host;
  Entry& entry = entries_[epoch][peer];
  const bool moved = std::exchange(entry.address, address) != address;
  return std::exchange(entry.waiting, 0) | (moved ? entry.users : 0);
}

void AddressBook::forget(Rank peer) {
  const std::lock_guard lock(mutex_);
  for (auto& [epoch, entries] : entries_) entries.erase(peer);
}

void AddressBook::forget_before(Epoch epoch) {
  const std::lock_guard lock(mutex_);
  entries_.erase(entries_.begin(), entries_.lower_bound(epoch));
}

void AddressBook::report_failure(Epoch epoch, std::string_view cause) {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(failed_, epoch) == epoch) return;
  }
  directory_->report_failure(epoch, cause);
}

std::string AddressBook::host_of(Rank peer) {
  const std::lock_guard lock(mutex_);
  const auto host = hosts_.find(peer);
  return host != hosts_.end() ? host->second : "an unknown host";
}

AddressBook& address_book() {
  static auto& book = *new AddressBook;
  return book;
}

}  // namespace weft::link

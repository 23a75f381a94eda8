// AddressBook remembers, for all lanes, where peers are and which host they are on.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "kernel/link/links.hpp"

namespace weft::link {

// Any thread may use it, also with a lane locked. Sets of lanes are bit masks.
class AddressBook {
 public:
  void open(Directory& directory) { directory_ = &directory; }

  // If it gives no address, it has asked for one on behalf of these lanes.
  std::optional<std::string> locate(Epoch epoch, Rank peer, unsigned lanes, bool afresh);
  // Gives the lanes that were waiting for this address, or that have a former one.
  unsigned learn(Epoch epoch, Rank peer, std::string_view address, std::string_view host);
  void forget(Rank peer);
  void forget_before(Epoch epoch);

  // Tells the directory, once for each epoch.
  void report_failure(Epoch epoch, std::string_view cause);
  std::string host_of(Rank peer);

 private:
  struct Entry {
    std::optional<std::string> address;
    unsigned users = 0;
    unsigned waiting = 0;
  };

  Directory* directory_ = nullptr;
  std::mutex mutex_;
  std::map<Epoch, std::unordered_map<Rank, Entry>> entries_;
  std::unordered_map<Rank, std::string> hosts_;
  Epoch failed_ = Epoch::none;
};

AddressBook& address_book();

}  // namespace weft::link

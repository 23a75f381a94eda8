// What the kernel offers, set once by the plugin's entry, and the terms that all parts of the plugin use it in.
#pragma once

#include <cstdint>

#include "schemas/io.h"
#include "schemas/sharing.h"

namespace weft::posix {

using Bytes = std::int64_t;
using Count = std::int64_t;

constexpr Bytes kibibyte = 1024;
constexpr Bytes mebibyte = kibibyte * kibibyte;
// The distance at which addresses look alike to a processor, and the smallest size of a page.
constexpr Bytes page = 4096;

extern const weft_host* host;
extern const weft_datatype_services* datatypes;
extern const weft_team_services* teams;
extern const weft_sharing_services* sharing;

// The messages of a file's team. Each reply from the ledger has a tag of its own, from the last one on.
enum Tag : std::uint8_t { heading_tag, blocks_tag, data_tag, petition_tag, first_reply_tag };

inline weft_buffer plain(const void* address, Bytes size) {
  return {const_cast<void*>(address), size, nullptr, WEFT_HOST_MEMORY};
}

class TeamLock {
 public:
  explicit TeamLock(weft_team& team) : team_(team) { teams->lock(&team_); }
  TeamLock(const TeamLock&) = delete;
  ~TeamLock() { teams->unlock(&team_); }

 private:
  weft_team& team_;
};

// Lets a service call a function object through the pointer that it is also given.
template <class Condition>
int holds(void* condition) {
  return (*static_cast<Condition*>(condition))() ? 1 : 0;
}

// For a condition that another thread or a rank of this node ends, and then calls wake_rank.
template <class Condition>
void wait_for_store(const weft_team& team, Condition condition) {
  sharing->wait(team.context, holds<Condition>, &condition);
}

inline void wake_rank(const weft_team& team, int rank) { sharing->wake(teams->member(&team, rank), team.context); }

}  // namespace weft::posix

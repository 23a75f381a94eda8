#include "kernel/sharing/neighbour.hpp"

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "kernel/control/settings.hpp"
#include "kernel/guest/guest_book.hpp"
#include "kernel/messaging/messaging.hpp"
#include "kernel/messaging/node.hpp"

namespace weft {
namespace {

// One system call moves less than 2 GiB.
constexpr Bytes longest_copy = 1 << 30;

Presence* presence_of(ProcessName process) {
  const Node& node = this_node();
  const bool here = process.job == node.job().self.job && node.job().is_local(process.rank);
  return here ? &node.presence(node.local_rank(process)) : nullptr;
}

// Each thread works on a copy of what is known about the access, so that no lock is held while bytes move.
class Accesses {
 public:
  ipc::RemoteMemory get(const ipc::Passport& passport) {
    const std::lock_guard lock(mutex_);
    return known_.try_emplace(&passport, passport).first->second;
  }
  void learn(const ipc::Passport& passport, const ipc::RemoteMemory& memory) {
    const std::lock_guard lock(mutex_);
    if (ipc::RemoteMemory& known = known_.at(&passport); !known.denied()) known = memory;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<const ipc::Passport*, ipc::RemoteMemory> known_;
};

Accesses& accesses() {
  static auto& accesses = *new Accesses;
  return accesses;
}

template <class Copy>
bool copy_in_parts(ProcessName neighbour, Bytes length, Copy copy) {
  const Presence* const presence = presence_of(neighbour);
  if (presence == nullptr || presence->phase == Presence::Phase::unborn || !settings().cross_process_copy) return false;
  ipc::RemoteMemory memory = accesses().get(presence->passport);
  for (Bytes at = 0; at < length && !memory.denied(); at += longest_copy) {
    copy(memory, at, std::min(longest_copy, length - at));
  }
  accesses().learn(presence->passport, memory);
  return !memory.denied();
}

}  // namespace

void wake_neighbour(ProcessName neighbour, int lane) {
  const bool is_guest = neighbour.job != this_node().job().self.job;
  if (Presence* const presence = is_guest ? presence_of_guest(neighbour) : presence_of(neighbour))
    presence->doorbell.ring(1U << lane);
}

bool read_neighbour(ProcessName neighbour, std::byte* to, std::uint64_t from, Bytes length) {
  return copy_in_parts(neighbour, length,
                       [&](ipc::RemoteMemory& memory, Bytes at, Bytes part) { memory.read(to + at, from + at, part); });
}

bool write_neighbour(ProcessName neighbour, std::uint64_t to, const std::byte* from, Bytes length) {
  return copy_in_parts(neighbour, length, [&](ipc::RemoteMemory& memory, Bytes at, Bytes part) {
    memory.write(to + at, from + at, part);
  });
}

}  // namespace weft

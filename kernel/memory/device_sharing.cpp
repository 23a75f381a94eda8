#include "kernel/memory/device_sharing.hpp"

#include <map>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "ipc/timer.hpp"
#include "kernel/memory/whereabouts.hpp"

namespace weft {
namespace {

// Looking through so many takes about as long as one mapping. Beyond it, both sides start afresh.
constexpr std::size_t most_shared = 1024;

class Exports {
 public:
  std::optional<DeviceTicket> share(const weft_allocation& allocation, Bytes offset, Share when) {
    const std::lock_guard lock(mutex_);
    auto known = shared_.find(allocation.id);
    if (known == shared_.end()) {
      if (seen_.size() == most_shared) seen_.clear();
      if (when == Share::if_seen_before && seen_.insert(allocation.id).second) return {};
      Export made{allocation.base, {}};
      if (memory_calls().share(&allocation, &made.handle) != 0) return {};
      forget_freed();
      known = shared_.emplace(allocation.id, made).first;
    }
    return DeviceTicket{known->second.handle, allocation.id, generation_, offset};
  }

 private:
  struct Export {
    void* base;
    weft_memory_handle handle;
  };

  void forget_freed() {
    const bool full = shared_.size() == most_shared;
    const auto is_gone = [&](const auto& entry) {
      weft_allocation present{};
      return full || memory_calls().identify(entry.second.base, &present) != 0 || present.id != entry.first;
    };
    if (std::erase_if(shared_, is_gone) > 0) ++generation_;
  }

  std::mutex mutex_;
  std::unordered_map<std::uint64_t, Export> shared_;
  std::unordered_set<std::uint64_t> seen_;
  std::uint64_t generation_ = 0;
};

// What one device has mapped of one process. The lock is held while a mapping is in use.
class Imports {
 public:
  static Imports& of(Device& device, ProcessName owner) {
    static constinit std::mutex listing;
    static auto& all = *new std::map<std::tuple<Device*, JobId, Rank>, Imports>;
    static auto& swept_at = *new std::map<Device*, ipc::Nanoseconds>;
    const std::lock_guard lock(listing);
    // Only a device that is in use is sure not to have been reset.
    if (const ipc::Nanoseconds now = ipc::now(); now - swept_at[&device] > mapping_lapse) {
      swept_at[&device] = now;
      for (auto& [name, imports] : all) {
        if (&imports.device_ == &device) imports.drop_idle(now - mapping_lapse);
      }
    }
    return all.try_emplace({&device, owner.job, owner.rank}, device).first->second;
  }

  explicit Imports(Device& device) : device_(device) {}

  bool write(const DeviceTicket& place, const Buffer& from, Bytes offset, Bytes length) {
    const std::lock_guard lock(mutex_);
    std::byte* const base = reach(place);
    if (base == nullptr) return false;
    Shuttle(device_).start_copy({base + place.offset, length, MemoryKind::device}, 0, from, offset, length);
    return true;
  }

 private:
  std::byte* reach(const DeviceTicket& place) {
    if (place.generation > generation_) {
      generation_ = place.generation;
      drop_unused_since(ipc::never);
    }
    // One that was refused stays as null, so that it is not tried for every message.
    const auto [mapping, is_new] = mappings_.try_emplace(place.id);
    auto& [base, used_at] = mapping->second;
    if (is_new) base = static_cast<std::byte*>(memory_calls().map(device_.handle(), &place.handle));
    used_at = ipc::now();
    return base;
  }

  void drop_idle(ipc::Nanoseconds since) {
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) drop_unused_since(since);
  }

  void drop_unused_since(ipc::Nanoseconds since) {
    std::erase_if(mappings_, [&](const auto& mapping) {
      const auto [base, used_at] = mapping.second;
      if (used_at < since && base != nullptr) memory_calls().unmap(device_.handle(), base);
      return used_at < since;
    });
  }

  struct Mapping {
    std::byte* base;
    ipc::Nanoseconds used_at;
  };
  // A mapping keeps memory that its owner may have freed. After so long, making it anew costs little.
  static constexpr ipc::Nanoseconds mapping_lapse = 2 * ipc::second;

  Device& device_;
  std::mutex mutex_;
  std::unordered_map<std::uint64_t, Mapping> mappings_;
  std::uint64_t generation_ = 0;
};

}  // namespace

std::optional<DeviceTicket> share(const Buffer& buffer, Share when) {
  static auto& exports = *new Exports;
  weft_allocation allocation{};
  if (buffer.kind() != MemoryKind::device || memory_calls().identify(buffer.address(), &allocation) != 0) return {};
  const Bytes offset = buffer.address() - static_cast<std::byte*>(allocation.base);
  if (offset + buffer.size() > allocation.size) return {};
  return exports.share(allocation, offset, when);
}

bool write_shared(ProcessName owner, const DeviceTicket& place, const Buffer& from, Bytes offset, Bytes length) {
  return Imports::of(Device::of(from), owner).write(place, from, offset, length);
}

}  // namespace weft

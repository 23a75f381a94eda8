// What the entry points of the tool information interface share.
#pragma once

#include <algorithm>
#include <mutex>
#include <span>
#include <string_view>

#include "kernel/communicator/communicator.hpp"
#include "kernel/control/setting_registry.hpp"
#include "kernel/tool/events.hpp"
#include "kernel/tool/variables.hpp"

namespace weft::mpi::tool {

// Guards all handles of the interface. An event's callback may need it, so none runs on a thread that holds it.
class Lock {
 public:
  Lock();

  Result<> check_initialized() const;
  // Clear of the standard's constants, and never given again, so that a stale one is caught.
  template <class AbiHandle>
  AbiHandle new_handle() const {
    return reinterpret_cast<AbiHandle>(next_number());
  }

 private:
  static std::uintptr_t next_number();

  NoCallbacks no_callbacks_;
  std::lock_guard<std::mutex> guard_;
};

inline Result<> check_initialized() { return Lock().check_initialized(); }

inline Result<std::span<const Setting>> listed_settings() {
  WEFT_TRY(tool::check_initialized());
  return all_settings();
}

template <class T>
Result<const T*> item_at(std::span<const T> list, int index) {
  WEFT_TRY(check_initialized());
  if (index < 0 || index >= std::ssize(list)) return Error{MPI_T_ERR_INVALID_INDEX};
  return &list[index];
}

Result<> index_of(const auto& list, std::string_view name, int& index) {
  WEFT_TRY(check_initialized());
  const auto found = std::ranges::find_if(list, [&](const auto& item) { return item.name == name; });
  if (found == list.end()) return Error{MPI_T_ERR_INVALID_NAME};
  index = static_cast<int>(found - list.begin());
  return {};
}

// `object` points to the handle.
Result<Communicator*> bound_communicator(const void* object);

enum class Enumeration : std::uint8_t { flag = 1, message_elements, link_elements };
inline MPI_T_enum handle_of(Enumeration enumeration) { return reinterpret_cast<MPI_T_enum>(enumeration); }

struct EventType {
  std::string_view name;
  Subject subject;  // those of messaging are bound to a communicator
  std::string_view description;
};
// By EventKind.
std::span<const EventType> event_types();

// For the last MPI_T_finalize.
void free_sessions(const Lock& lock);
void free_registrations(const Lock& lock);

}  // namespace weft::mpi::tool

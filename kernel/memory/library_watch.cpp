#include "kernel/memory/library_watch.hpp"

#include <dlfcn.h>
#include <link.h>

#include "kernel/control/installation.hpp"
#include "kernel/messaging/idleness.hpp"

namespace weft {
namespace {

// These looks together cost about what loading the marker does.
constexpr std::uint32_t looks_before_marking = 512;
// Moving the marker frees its link. Another thread may have been stopped between finding that word and reading it.
constexpr ipc::Nanoseconds grace = 100 * ipc::millisecond;

constexpr std::uintptr_t raised = UINTPTR_MAX;
constexpr std::uintptr_t lowered = 0;

std::uint64_t count_loads() {
  std::uint64_t loads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* first, std::size_t /*size*/, void* count) {
        *static_cast<std::uint64_t*>(count) = first->dlpi_adds;
        return 1;
      },
      &loads);
  return loads;
}

}  // namespace

bool is_library_loaded(std::string_view prefix) {
  const auto is_it = [](dl_phdr_info* library, std::size_t /*size*/, void* wanted) -> int {
    const std::string_view path = library->dlpi_name;
    return path.substr(path.rfind('/') + 1).starts_with(*static_cast<std::string_view*>(wanted));
  };
  return dl_iterate_phdr(is_it, &prefix) != 0;
}

LibraryWatch::LibraryWatch(std::atomic<const std::uintptr_t*>& word) : word_(word) { word_ = &raised; }

void LibraryWatch::end() {
  const std::lock_guard lock(mutex_);
  word_ = &lowered;
}

bool LibraryWatch::is_time_to_mark() {
  if (marking_ || ++quiet_looks_ % looks_before_marking != 0) return false;
  return marker_ == nullptr || !expects_concurrent_calls() || ipc::now() - raised_at_ > grace;
}

// Null if the marker is missing, in which case every call goes on looking.
const std::uintptr_t* LibraryWatch::mark_end() {
  if (marker_ != nullptr) dlclose(marker_);
  marker_ = dlopen(installed_path("libweft-marker.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  link_map* link = nullptr;
  if (marker_ == nullptr || dlinfo(marker_, RTLD_DI_LINKMAP, &link) != 0) return nullptr;
  return reinterpret_cast<const std::uintptr_t*>(&link->l_next);
}

bool LibraryWatch::finds(bool (*is_there)()) {
  std::unique_lock lock(mutex_);
  if (found_) return true;
  if (word_ != &raised) {
    word_ = &raised;
    raised_at_ = ipc::now();
  }
  if (const std::uint64_t loads = count_loads(); loads != loads_) {
    loads_ = loads;
    quiet_looks_ = 0;
    return found_ = is_there();
  }
  if (!is_time_to_mark()) return false;
  // A thread that holds the loader's lock, in a library's constructor, may be waiting for this one.
  marking_ = true;
  lock.unlock();
  const std::uintptr_t* const end = mark_end();
  lock.lock();
  marking_ = false;
  // What came before the marker leaves its link as it is.
  found_ = found_ || is_there();
  if (!found_ && end != nullptr) word_ = end;
  return found_;
}

}  // namespace weft

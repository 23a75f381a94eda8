#include "kernel/api/mpi/check.hpp"

#include "kernel/api/mpi/info.hpp"
#include "kernel/error/handler.hpp"
#include "kernel/memory/whereabouts.hpp"
#include "kernel/session/runtime.hpp"
#include "kernel/session/world.hpp"

namespace weft {
namespace {

// Why a handle that looks right may not be: empty if MPI is running and the handle is not the world model's.
std::string_view lifetime_mistake(std::uintptr_t handle) {
  const bool of_world = handle == reinterpret_cast<std::uintptr_t>(MPI_COMM_WORLD) ||
                        handle == reinterpret_cast<std::uintptr_t>(MPI_COMM_SELF);
  if (runtime_held() && !of_world) return {};
  switch (world_state()) {
    case WorldState::unborn: return of_world ? "before MPI_Init" : "before MPI_Init and outside any session";
    case WorldState::finalized: return "after MPI_Finalize";
    case WorldState::running: break;
  }
  return {};
}

Result<const Datatype*> check_description(const void* address, Count count, MPI_Datatype type,
                                          const BufferNames& names) {
  WEFT_TRY(check::count(count, names.count));
  // Other MPIs let an empty message have no type, and programs rely on it.
  if (count == 0 && type == MPI_DATATYPE_NULL) type = MPI_BYTE;
  const Datatype* found = WEFT_TRY(check::committed(type, names.type));
  Bytes size = 0;
  if (__builtin_mul_overflow(count, found->size(), &size)) {
    return fail(MPI_ERR_COUNT, "{} is {}, and so many elements of {} bytes overflow a 64-bit size", names.count, count,
                found->size());
  }
  if (size == 0) return found;
  if (address == MPI_IN_PLACE) return fail(MPI_ERR_BUFFER, "{} cannot be MPI_IN_PLACE here", names.address);
  // MPI_BOTTOM is null too, but goes with a type of absolute addresses, and none of those is in the first page.
  constexpr Bytes first_page = 4096;
  if (address == nullptr && found->true_lower_bound() >= 0 && found->true_lower_bound() < first_page) {
    return fail(MPI_ERR_BUFFER, "{} is a null pointer, but {} is {}", names.address, names.count, count);
  }
  return found;
}

}  // namespace

Result<RawBuffer::Checked> RawBuffer::check_fully(const void* address, Count count, MPI_Datatype type,
                                                  const BufferNames& names) {
  const Datatype* const found = WEFT_TRY(check_description(address, count, type, names));
  const MemoryKind kind = devices_suspected() ? WEFT_TRY(locate(address, count, *found)) : MemoryKind::host;
  return Checked{found, kind, settings().check && kind == MemoryKind::host && count * found->size() > 0};
}

namespace check {

Result<Object*> missing_object(const HandleSlots& table, std::uintptr_t handle, const HandleType& type,
                               const char* name) {
  if (&table == &error_handlers) initial_error_handler();
  if (&table == &infos && handle == reinterpret_cast<std::uintptr_t>(MPI_INFO_ENV)) environment_info();
  if (Object* found = table.find(handle)) return found;

  if (handle == static_cast<std::uintptr_t>(type.null)) return fail(type.error_class, "{} is {}", name, type.null_name);
  const bool needs_runtime = &table != &error_handlers && &table != &infos && type.error_class != MPI_ERR_SESSION;
  if (const std::string_view when = lifetime_mistake(handle); needs_runtime && !when.empty()) {
    return fail(type.error_class, "{} cannot be used {}", name, when);
  }
  return fail(type.error_class, "{} ({:#x}) is no {}: it was freed, or never made", name, handle, type.noun);
}

Error null_pointer(const char* name) { return fail(MPI_ERR_ARG, "{} is a null pointer", name); }

Error negative(int error_class, Count value, const char* name) {
  return fail(error_class, "{} is {}, but must not be negative", name, value);
}

Error no_such_rank(int error_class, int rank, int size, const char* name) {
  return fail(error_class, "{} is {}, but the ranks are 0 to {}", name, rank, size - 1);
}

}  // namespace check
}  // namespace weft

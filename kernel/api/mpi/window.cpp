#include "kernel/api/mpi/window.hpp"

#include "kernel/memory/whereabouts.hpp"
#include "kernel/window/window_hints.hpp"

namespace weft::mpi {
namespace {

Result<Ref<Window>> allocate(int flavor, Bytes size, Bytes unit, const Info& hints, Communicator& comm, void*& base) {
  Ref<Window> window = WEFT_TRY(Window::open(comm, flavor, {nullptr, size, unit}, hints));
  base = window->predefined_attribute(MPI_WIN_BASE).value_or(nullptr);
  return window;
}

Result<> check_dynamic(const Window& window) {
  if (window.flavor() == MPI_WIN_FLAVOR_DYNAMIC) return {};
  return fail(MPI_ERR_RMA_FLAVOR, "this call needs a window from MPI_Win_create_dynamic");
}

}  // namespace

Result<Ref<Window>> win_create(void* base, Bytes size, Bytes unit, const Info& hints, Communicator& comm) {
  notice_driver();
  return Window::open(comm, MPI_WIN_FLAVOR_CREATE, {base, size, unit}, hints);
}

Result<Ref<Window>> win_allocate(Bytes size, Bytes unit, const Info& hints, Communicator& comm, void*& base) {
  return allocate(MPI_WIN_FLAVOR_ALLOCATE, size, unit, hints, comm, base);
}

Result<Ref<Window>> win_allocate_shared(Bytes size, Bytes unit, const Info& hints, Communicator& comm, void*& base) {
  return allocate(MPI_WIN_FLAVOR_SHARED, size, unit, hints, comm, base);
}

Result<Ref<Window>> win_create_dynamic(const Info& hints, Communicator& comm) {
  return Window::open(comm, MPI_WIN_FLAVOR_DYNAMIC, {MPI_BOTTOM, 0, 1}, hints);
}

Result<> win_free(Window& window) { return window.free(); }

Result<> win_attach(Window& window, void* base, Bytes size) {
  WEFT_TRY(check_dynamic(window));
  if (size < 0) return check::negative(MPI_ERR_SIZE, size, "size");
  notice_driver();
  return window.ask(&weft_onesided_calls::attach, base, size);
}

Result<> win_detach(Window& window, const void* base) {
  WEFT_TRY(check_dynamic(window));
  return window.ask(&weft_onesided_calls::detach, base);
}

Result<> win_shared_query(Window& window, Rank rank, Bytes& size, Bytes& unit, void*& base) {
  if (window.flavor() == MPI_WIN_FLAVOR_DYNAMIC) {
    return fail(MPI_ERR_RMA_FLAVOR, "a window from MPI_Win_create_dynamic has no parts to ask for");
  }
  weft_window_memory memory{};
  WEFT_TRY(window.ask(&weft_onesided_calls::query, number(rank), &memory));
  size = memory.size;
  unit = memory.unit;
  base = memory.base;
  return {};
}

Result<Ref<Group>> win_get_group(const Window& window) { return Ref<Group>(&window.group()); }

Result<> win_set_info(Window& window, const Info& hints) {
  take_window_hints(window.hints(), hints);
  return {};
}

Result<Ref<Info>> win_get_info(Window& window) {
  Ref<Info> info = window.hints().clone();
  describe_memory_kinds(window.group().session(), *info);
  return info;
}

}  // namespace weft::mpi

#include "kernel/api/mpi/attribute.hpp"

#include <climits>

#include "kernel/communicator/communicator.hpp"
#include "kernel/control/job.hpp"
#include "kernel/datatype/datatype.hpp"
#include "kernel/dynamic/parent.hpp"
#include "kernel/error/codes.hpp"
#include "kernel/window/window.hpp"

namespace weft::mpi {
namespace {

constexpr int first_predefined_key = MPI_TAG_UB;
constexpr int last_predefined_key = MPIX_FT;

bool is_predefined(int keyval) {
  return (keyval >= first_predefined_key && keyval <= MPI_UNIVERSE_SIZE) || keyval == MPIX_FT;
}

int predefined_value(int keyval) {
  const Job& job = *joined_job();
  switch (keyval) {
    case MPI_TAG_UB: return INT_MAX;
    case MPI_IO: return MPI_ANY_SOURCE;
    case MPI_HOST: return MPI_PROC_NULL;
    case MPI_WTIME_IS_GLOBAL: return job.local_size == job.size;  // the ranks of a node read one clock
    case MPI_APPNUM: return application_number();
    case MPI_LASTUSEDCODE: return last_error_class();
    case MPIX_FT: return job.tolerant;
    default: return job.universe_size;
  }
}

// Every communicator has these, since a session has no MPI_COMM_WORLD to ask.
int* predefined_attribute(int keyval) {
  static constinit std::mutex mutex;
  static constinit int values[last_predefined_key - first_predefined_key + 1]{};
  const std::lock_guard lock(mutex);
  int& held = values[keyval - first_predefined_key];
  // Written only if it changes: other threads may be reading through the address that they were given.
  if (const int value = predefined_value(keyval); held != value) held = value;
  return &held;
}

Result<Keyval*> find_key(ObjectKind kind, int keyval) {
  Keyval* key = keyvals.find(static_cast<std::uintptr_t>(keyval));
  if (key != nullptr && key->kind == kind) return key;
  if (key != nullptr) {
    return fail(MPI_ERR_KEYVAL, "key {} was made for a {}, not for a {}", keyval, noun(key->kind), noun(kind));
  }
  if (keyval == MPI_KEYVAL_INVALID) return fail(MPI_ERR_KEYVAL, "the key is MPI_KEYVAL_INVALID");
  if (is_predefined(keyval))
    return fail(MPI_ERR_KEYVAL, "key {} is predefined: it can only be read, on a communicator", keyval);
  if (keyval >= MPI_WIN_BASE && keyval <= MPI_WIN_MODEL)
    return fail(MPI_ERR_KEYVAL, "key {} is predefined: it can only be read, on a window", keyval);
  return fail(MPI_ERR_KEYVAL, "{} is no attribute key: it was freed, or never made", keyval);
}

Result<int> create_key(ObjectKind kind, CopyAttribute on_copy, DeleteAttribute on_delete, void* state) {
  const Ref<Keyval> key = make<Keyval>(kind, std::move(on_copy), std::move(on_delete), state);
  return static_cast<int>(WEFT_TRY(keyvals.publish(*key)));
}

Result<> free_key(ObjectKind kind, int& keyval) {
  Keyval* key = WEFT_TRY(find_key(kind, keyval));
  // Libraries free a key from its delete callback, which runs once for each attribute.
  if (!key->freed.exchange(true)) keyvals.withdraw(*key);
  keyval = MPI_KEYVAL_INVALID;
  return {};
}

Result<> get_attribute(ObjectKind kind, const Attributes& attributes, int keyval, void*& value, int& found) {
  const std::optional<void*> held = attributes.get(*WEFT_TRY(find_key(kind, keyval)));
  found = held.has_value();
  if (held) value = *held;
  return {};
}

}  // namespace

Result<int> comm_create_keyval(CopyAttribute on_copy, DeleteAttribute on_delete, void* state) {
  return create_key(ObjectKind::communicator, std::move(on_copy), std::move(on_delete), state);
}

Result<> comm_free_keyval(int& keyval) { return free_key(ObjectKind::communicator, keyval); }

Result<> comm_set_attr(Communicator& comm, int keyval, void* value) {
  return comm.attributes().set(comm, *WEFT_TRY(find_key(ObjectKind::communicator, keyval)), value);
}

Result<> comm_get_attr(Communicator& comm, int keyval, void*& value, int& found) {
  if (!is_predefined(keyval)) return get_attribute(ObjectKind::communicator, comm.attributes(), keyval, value, found);
  value = predefined_attribute(keyval);
  found = 1;
  return {};
}

Result<> comm_delete_attr(Communicator& comm, int keyval) {
  return comm.attributes().erase(comm, *WEFT_TRY(find_key(ObjectKind::communicator, keyval)));
}

Result<int> type_create_keyval(CopyAttribute on_copy, DeleteAttribute on_delete, void* state) {
  return create_key(ObjectKind::datatype, std::move(on_copy), std::move(on_delete), state);
}

Result<> type_free_keyval(int& keyval) { return free_key(ObjectKind::datatype, keyval); }

Result<> type_set_attr(Datatype& type, int keyval, void* value) {
  return type.attributes().set(type, *WEFT_TRY(find_key(ObjectKind::datatype, keyval)), value);
}

Result<> type_get_attr(Datatype& type, int keyval, void*& value, int& found) {
  return get_attribute(ObjectKind::datatype, type.attributes(), keyval, value, found);
}

Result<> type_delete_attr(Datatype& type, int keyval) {
  return type.attributes().erase(type, *WEFT_TRY(find_key(ObjectKind::datatype, keyval)));
}

Result<int> win_create_keyval(CopyAttribute on_copy, DeleteAttribute on_delete, void* state) {
  return create_key(ObjectKind::window, std::move(on_copy), std::move(on_delete), state);
}

Result<> win_free_keyval(int& keyval) { return free_key(ObjectKind::window, keyval); }

Result<> win_set_attr(Window& window, int keyval, void* value) {
  return window.attributes().set(window, *WEFT_TRY(find_key(ObjectKind::window, keyval)), value);
}

Result<> win_get_attr(Window& window, int keyval, void*& value, int& found) {
  const std::optional<void*> predefined = window.predefined_attribute(keyval);
  if (!predefined) return get_attribute(ObjectKind::window, window.attributes(), keyval, value, found);
  value = *predefined;
  found = 1;
  return {};
}

Result<> win_delete_attr(Window& window, int keyval) {
  return window.attributes().erase(window, *WEFT_TRY(find_key(ObjectKind::window, keyval)));
}

Result<std::string> comm_get_name(Communicator* comm) { return comm != nullptr ? comm->name().get() : "MPI_COMM_NULL"; }

Result<std::string> type_get_name(Datatype* type) { return type != nullptr ? type->name().get() : "MPI_DATATYPE_NULL"; }

Result<std::string> win_get_name(Window* window) { return window != nullptr ? window->name().get() : "MPI_WIN_NULL"; }

Result<> comm_set_name(Communicator& comm, std::string_view name) {
  comm.name().set(name);
  return {};
}

Result<> type_set_name(Datatype& type, std::string_view name) {
  type.name().set(name);
  return {};
}

Result<> win_set_name(Window& window, std::string_view name) {
  window.name().set(name);
  return {};
}

}  // namespace weft::mpi

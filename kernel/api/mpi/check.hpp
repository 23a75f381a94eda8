// The checks of arguments that all bindings share. Each gives the value as the kernel's type, or names the argument.
#pragma once

#include <climits>
#include <span>
#include <string_view>
#include <vector>

#include "kernel/control/settings.hpp"
#include "kernel/datatype/buffer.hpp"
#include "kernel/object/info.hpp"

namespace weft {

// What the standard's handles of one type have in common.
struct HandleType {
  Handle null;
  int error_class;
  const char* null_name;
  const char* noun;
};

#define WEFT_HANDLE_TYPE(Type, null, error_class, noun) \
  inline HandleType type_of_handle(Type /*handle*/) { return {to_handle(null), error_class, #null, noun}; }
WEFT_HANDLE_TYPE(MPI_Comm, MPI_COMM_NULL, MPI_ERR_COMM, "communicator")
WEFT_HANDLE_TYPE(MPI_Group, MPI_GROUP_NULL, MPI_ERR_GROUP, "group")
WEFT_HANDLE_TYPE(MPI_Datatype, MPI_DATATYPE_NULL, MPI_ERR_TYPE, "datatype")
WEFT_HANDLE_TYPE(MPI_Op, MPI_OP_NULL, MPI_ERR_OP, "reduction operation")
WEFT_HANDLE_TYPE(MPI_Session, MPI_SESSION_NULL, MPI_ERR_SESSION, "session")
WEFT_HANDLE_TYPE(MPI_Info, MPI_INFO_NULL, MPI_ERR_INFO, "info object")
WEFT_HANDLE_TYPE(MPI_Errhandler, MPI_ERRHANDLER_NULL, MPI_ERR_ERRHANDLER, "error handler")
WEFT_HANDLE_TYPE(MPI_Win, MPI_WIN_NULL, MPI_ERR_WIN, "window")
WEFT_HANDLE_TYPE(MPI_File, MPI_FILE_NULL, MPI_ERR_FILE, "file")
#undef WEFT_HANDLE_TYPE

// Gives the program a handle to `object`, or the null handle if there is none.
template <class T, class AbiHandle>
Result<> publish(HandleTable<T>& table, const T* object, AbiHandle& handle) {
  // Publishing changes only the table's own fields of the object.
  handle = from_handle<AbiHandle>(object == nullptr ? type_of_handle(handle).null
                                                    : WEFT_TRY(table.publish(*const_cast<T*>(object))));
  return {};
}

struct BufferNames {
  const char* address;
  const char* count;
  const char* type;
};

// MPI_BOTTOM and MPI_IN_PLACE are the addresses 0 and 1, so one comparison rules out both.
inline bool is_ordinary(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) > reinterpret_cast<std::uintptr_t>(MPI_IN_PLACE);
}

// For shortcuts: the size of a valid buffer that is one run of host memory from its address. Negative for any other.
// `derived` is set if the handle names a derived type.
[[gnu::always_inline]] inline Bytes plain_size(const void* address, Count count, MPI_Datatype type,
                                               const Datatype*& derived) {
  const auto handle = reinterpret_cast<std::uintptr_t>(type);
  std::uintptr_t unit = 0;
  if (handle < plain_types.sizes.size()) [[likely]] {
    unit = plain_types.sizes[handle];
  } else {
    derived = datatypes.find(handle);
    if (derived != nullptr) unit = derived->plain_size();
  }
  if (unit <= plain_types.alarm() || count < 0 || count > INT_MAX || !is_ordinary(address)) return -1;
  return count * static_cast<Bytes>(unit);
}

[[gnu::always_inline]] inline Bytes plain_size(const void* address, Count count, MPI_Datatype type) {
  const Datatype* derived = nullptr;
  return plain_size(address, count, type, derived);
}

// Where that has failed: whether the buffer is valid and the host's, whatever its layout. Some that are rare fail too.
[[gnu::always_inline]] inline bool is_ordinary(const void* address, Count count, const Datatype* derived) {
  if (derived == nullptr || !derived->committed() || derived->size() > INT_MAX) return false;
  return plain_types.alarm() == 0 && count >= 0 && count <= INT_MAX && is_ordinary(address);
}

// A buffer as the program gave it. A collective checks it only on the ranks where it counts.
struct RawBuffer {
  const void* address;
  Count count;
  MPI_Datatype type;
  const BufferNames& names;

  bool in_place() const { return address == MPI_IN_PLACE; }

  [[gnu::always_inline]] Result<Buffer> check() const {
    const Datatype* derived = nullptr;
    if (const Bytes size = plain_size(address, count, type, derived); size >= 0) [[likely]] {
      return Buffer(address, size);
    }
    if (is_ordinary(address, count, derived) && !settings().check) return Buffer(address, count, *derived);
    const Checked checked = WEFT_TRY(check_fully(address, count, type, names));
    if (checked.keeps_type) [[unlikely]] {
      return Buffer::typed(address, count, *checked.type);
    }
    return Buffer(address, count, *checked.type, checked.kind);
  }

 private:
  struct Checked {
    const Datatype* type;
    MemoryKind kind;
    bool keeps_type;  // for the checking mode
  };

  static Result<Checked> check_fully(const void* address, Count count, MPI_Datatype type, const BufferNames& names);
};

namespace check {

// Finds a predefined object that is made on first use, or says why there is no object.
[[gnu::cold]] Result<Object*> missing_object(const HandleSlots& table, std::uintptr_t handle, const HandleType& type,
                                             const char* name);
[[gnu::cold]] Error null_pointer(const char* name);
[[gnu::cold]] Error negative(int error_class, Count value, const char* name);
[[gnu::cold]] Error no_such_rank(int error_class, int rank, int size, const char* name);

template <class T, class AbiHandle>
[[gnu::always_inline]] inline Result<T*> object(const HandleTable<T>& table, AbiHandle handle, const char* name) {
  const auto number = reinterpret_cast<std::uintptr_t>(handle);
  if (T* found = table.find(number)) [[likely]] {
    return found;
  }
  return static_cast<T*>(WEFT_TRY(missing_object(table, number, type_of_handle(handle), name)));
}

template <class T, class AbiHandle>
Result<T*> object_or_null(const HandleTable<T>& table, AbiHandle handle, const char* name) {
  if (handle == from_handle<AbiHandle>(type_of_handle(handle).null)) return nullptr;
  return object(table, handle, name);
}

template <class T, class AbiHandle>
Result<std::vector<T*>> objects(const HandleTable<T>& table, std::span<AbiHandle> handles, const char* name) {
  std::vector<T*> found;
  found.reserve(handles.size());
  for (const auto handle : handles) {
    Result<T*> element = object(table, handle, name);
    if (!element) return fail(element.error().code, "at index {}, {}", found.size(), last_failure());
    found.push_back(*element);
  }
  return found;
}

inline Result<Datatype*> committed(MPI_Datatype handle, const char* name) {
  Datatype* type = WEFT_TRY(object(datatypes, handle, name));
  if (!type->committed()) return fail(MPI_ERR_TYPE, "{} is not committed; call MPI_Type_commit first", name);
  return type;
}

inline Result<const Info*> hints(MPI_Info handle, const char* name) {
  if (handle == MPI_INFO_NULL) return &no_hints();
  return WEFT_TRY(object(infos, handle, name));
}

template <class T>
Result<> pointer(T* address, const char* name) {
  if (address == nullptr) return null_pointer(name);
  return {};
}

inline Result<> array(const void* address, Count length, const char* name) {
  return length > 0 ? pointer(address, name) : Result<>();
}

inline Result<std::string_view> string(const char* text, const char* name) {
  WEFT_TRY(pointer(text, name));
  return std::string_view(text);
}

inline Result<int> natural(int value, const char* name) {
  if (value < 0) return negative(MPI_ERR_ARG, value, name);
  return value;
}

inline Result<Count> count(Count value, const char* name) {
  if (value < 0) return negative(MPI_ERR_COUNT, value, name);
  return value;
}

inline Result<int> length(int value, const char* name) { return static_cast<int>(WEFT_TRY(count(value, name))); }

inline Result<int> fits_int(Count value, const char* name) {
  if (value >= INT_MIN && value <= INT_MAX) return static_cast<int>(value);
  return fail(MPI_ERR_VALUE_TOO_LARGE, "{} would be {}, which no int holds; use the _c form of this call", name, value);
}

inline Result<Tag> tag(int value, const char* name) {
  if (value < 0) return negative(MPI_ERR_TAG, value, name);
  return Tag{value};
}

inline Result<Tag> any_tag(int value, const char* name) { return value == MPI_ANY_TAG ? Tag{value} : tag(value, name); }

[[gnu::always_inline]] inline bool is_peer(int value, const auto& scope) {
  return static_cast<unsigned>(value) < static_cast<unsigned>(scope.peers().size());
}

// `value` names one of the peers of `scope`, or is one of `Sentinels`.
template <int... Sentinels>
[[gnu::always_inline]] inline Result<Rank> peer(int value, const auto& scope, int error_class, const char* name) {
  if (is_peer(value, scope) || ((value == Sentinels) || ...)) return Rank{value};
  return no_such_rank(error_class, value, scope.peers().size(), name);
}

Result<Rank> rank(int value, const auto& scope, const char* name) { return peer(value, scope, MPI_ERR_RANK, name); }

[[gnu::always_inline]] inline Result<Rank> destination(int value, const auto& scope, const char* name) {
  return peer<MPI_PROC_NULL>(value, scope, MPI_ERR_RANK, name);
}

[[gnu::always_inline]] inline Result<Rank> source(int value, const auto& scope, const char* name) {
  return peer<MPI_PROC_NULL, MPI_ANY_SOURCE>(value, scope, MPI_ERR_RANK, name);
}

Result<Rank> root(int value, const auto& comm, const char* name) {
  return comm.inter() ? peer<MPI_PROC_NULL, MPI_ROOT>(value, comm, MPI_ERR_ROOT, name)
                      : peer(value, comm, MPI_ERR_ROOT, name);
}

}  // namespace check
}  // namespace weft

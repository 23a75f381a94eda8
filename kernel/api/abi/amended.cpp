// The calls whose arguments hide constants of the ABI. These get the standard's values, as a wrapper would.
#include <fmt/core.h>

#include <atomic>
#include <mutex>
#include <set>
#include <span>

#include "kernel/api/abi/arguments.hpp"
#include "kernel/dynamic/spawn_codes.hpp"

namespace weft::abi {
namespace {

// A predefined attribute is the address of a number, which the program may keep.
template <int Key, class Rule>
void translate_attribute(int key, void* attribute) {
  if (key != Key) return;
  static constinit std::atomic<const int*> latest = nullptr;
  const int*& number = *static_cast<const int**>(attribute);
  const int value = Rule::out(*number);
  number = latest.load(std::memory_order_acquire);
  if (number != nullptr && *number == value) return;
  static constinit std::mutex mutex;
  static auto& numbers = *new std::set<int>;
  const std::lock_guard lock(mutex);
  number = &*numbers.insert(value).first;
  latest.store(number, std::memory_order_release);
}

int with_attribute(int key, void* value, int code) {
  if (code != MPI_SUCCESS) return code;
  translate_attribute<MPI_HOST, Rank>(key, value);
  translate_attribute<MPI_IO, Rank>(key, value);
  translate_attribute<MPI_LASTUSEDCODE, Error>(key, value);
  translate_attribute<MPI_WIN_CREATE_FLAVOR, Flavor>(key, value);
  translate_attribute<MPI_WIN_MODEL, Model>(key, value);
  return code;
}

// Only the root knows how many there are, so the kernel says.
int with_spawn_codes(int code) {
  for (int& each : take_spawn_codes()) each = code_of(each);
  return code;
}

template <class Rule>
void translate(std::span<int> numbers) {
  for (int& number : numbers) number = Rule::out(number);
}

// The integers of a subarray end with its order; those of a distributed array with three lists and its order.
int with_contents(MPI_Datatype type, int* integers, int code) {
  if (code != MPI_SUCCESS) return code;
  MPI_Count count = 0;
  MPI_Count others = 0;
  int combiner = 0;
  weft_MPI_Type_get_envelope_c(type, &count, &others, &others, &others, &combiner);
  if (combiner != MPI_COMBINER_SUBARRAY && combiner != MPI_COMBINER_DARRAY) return code;
  const std::span all(integers, count);
  translate<Order>(all.last(1));
  if (combiner == MPI_COMBINER_DARRAY) {
    const int dimensions = all[2];
    translate<Distribution>(all.last(3 * dimensions + 1).first(dimensions));
    translate<BlockSize>(all.last(2 * dimensions + 1).first(dimensions));
  }
  return code;
}

// Variables and events are bound to communicators or to nothing.
class BoundObject {
 public:
  BoundObject(void* given, int binding) : pointer_(given) {
    if (given == nullptr || binding != MPI_T_BIND_MPI_COMM) return;
    comm_ = Comm::in(*static_cast<Comm::Foreign*>(given));
    pointer_ = static_cast<void*>(&comm_);
  }
  BoundObject(const BoundObject&) = delete;

  operator void*() const { return pointer_; }

 private:
  void* pointer_;
  MPI_Comm comm_ = MPI_COMM_NULL;
};

int with_numbers(int* major, int* minor, int own_major, int own_minor, int code) {
  if (code != MPI_SUCCESS) return code;
  *major = own_major;
  *minor = own_minor;
  return code;
}

}  // namespace

namespace amended {

int Get_version(int* major, int* minor) {
  return with_numbers(major, minor, version, subversion, weft_MPI_Get_version(major, minor));
}

int Abi_get_version(int* major, int* minor) {
  return with_numbers(major, minor, abi_version, abi_subversion, weft_MPI_Abi_get_version(major, minor));
}

int Get_library_version(char* text, int* length) {
  if (const int code = weft_MPI_Get_library_version(text, length)) return code;
  const std::string own = fmt::format("Weft {} (MPI {}.{}, {} ABI)", WEFT_VERSION, MPI_VERSION, MPI_SUBVERSION, title);
  *length = static_cast<int>(own.copy(text, own.size()));
  text[*length] = '\0';
  return MPI_SUCCESS;
}

int Attr_get(MPI_Comm comm, int key, void* value, int* flag) {
  return with_attribute(key, value, weft_MPI_Attr_get(comm, key, value, flag));
}

int Comm_get_attr(MPI_Comm comm, int key, void* value, int* flag) {
  return with_attribute(key, value, weft_MPI_Comm_get_attr(comm, key, value, flag));
}

int Win_get_attr(MPI_Win window, int key, void* value, int* flag) {
  return with_attribute(key, value, weft_MPI_Win_get_attr(window, key, value, flag));
}

int Comm_spawn(const char* command, char** arguments, int most, MPI_Info info, int root, MPI_Comm comm,
               MPI_Comm* children, int* codes) {
  take_spawn_codes();
  return with_spawn_codes(weft_MPI_Comm_spawn(command, arguments, most, info, root, comm, children, codes));
}

int Comm_spawn_multiple(int count, char** commands, char*** arguments, const int* most, const MPI_Info* infos, int root,
                        MPI_Comm comm, MPI_Comm* children, int* codes) {
  take_spawn_codes();
  return with_spawn_codes(
      weft_MPI_Comm_spawn_multiple(count, commands, arguments, most, infos, root, comm, children, codes));
}

int Type_get_contents(MPI_Datatype type, int most_integers, int most_addresses, int most_types, int* integers,
                      MPI_Aint* addresses, MPI_Datatype* types) {
  return with_contents(
      type, integers,
      weft_MPI_Type_get_contents(type, most_integers, most_addresses, most_types, integers, addresses, types));
}

int Type_get_contents_c(MPI_Datatype type, MPI_Count most_integers, MPI_Count most_addresses, MPI_Count most_counts,
                        MPI_Count most_types, int* integers, MPI_Aint* addresses, MPI_Count* counts,
                        MPI_Datatype* types) {
  return with_contents(type, integers,
                       weft_MPI_Type_get_contents_c(type, most_integers, most_addresses, most_counts, most_types,
                                                    integers, addresses, counts, types));
}

int T_pvar_handle_alloc(MPI_T_pvar_session session, int index, void* object, MPI_T_pvar_handle* handle, int* count) {
  int binding = MPI_T_BIND_NO_OBJECT;
  weft_MPI_T_pvar_get_info(index, {}, {}, {}, {}, {}, {}, {}, {}, &binding, {}, {}, {});
  return weft_MPI_T_pvar_handle_alloc(session, index, BoundObject(object, binding), handle, count);
}

int T_event_handle_alloc(int index, void* object, MPI_Info info, MPI_T_event_registration* registration) {
  int binding = MPI_T_BIND_NO_OBJECT;
  weft_MPI_T_event_get_info(index, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, &binding);
  return weft_MPI_T_event_handle_alloc(index, BoundObject(object, binding), info, registration);
}

}  // namespace amended
}  // namespace weft::abi

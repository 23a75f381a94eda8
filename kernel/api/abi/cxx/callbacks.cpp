// The methods of the C++ bindings that take the program's functions.
#include <atomic>

#include "kernel/api/abi/cxx/arguments.hpp"

namespace MPI {
namespace {

// Runs `use` on an object of the class that fits the handle.
template <class Class>
int with_object(auto handle, auto use) {
  if constexpr (std::is_same_v<Class, Comm>) {
    int inter = 0;
    int topology = MPI_UNDEFINED;
    if (handle != MPI_COMM_NULL) PMPI_Comm_test_inter(handle, &inter);
    if (handle != MPI_COMM_NULL) PMPI_Topo_test(handle, &topology);
    if (inter != 0) return with_object<Intercomm>(handle, use);
    if (topology == MPI_CART) return with_object<Cartcomm>(handle, use);
    return topology == MPI_GRAPH ? with_object<Graphcomm>(handle, use) : with_object<Intracomm>(handle, use);
  } else {
    Class object(handle);
    return use(object);
  }
}

// The C library does not say when a key or a data representation has ended, so their states stay.
struct Kept {
  Kept() : earlier(latest.exchange(this)) {}

  static inline std::atomic<Kept*> latest;
  Kept* earlier;
};

template <class Class, class Handle>
struct Key {
  static int relay_copy(Handle handle, int key, void* state, void* value, void* copy, int* flag) {
    const Key& own = *static_cast<Key*>(state);
    *flag = 0;
    if (own.copy_in_c != nullptr) return own.copy_in_c(handle, key, own.state, value, copy, flag);
    if (own.on_copy == nullptr) return MPI_SUCCESS;
    bool keep = false;
    const int code =
        with_object<Class>(handle, [&](Class& owner) { return own.on_copy(owner, key, own.state, value, copy, keep); });
    *flag = keep ? 1 : 0;
    return code;
  }

  static int relay_delete(Handle handle, int key, void* value, void* state) {
    const Key& own = *static_cast<Key*>(state);
    if (own.delete_in_c != nullptr) return own.delete_in_c(handle, key, value, own.state);
    if (own.on_delete == nullptr) return MPI_SUCCESS;
    return with_object<Class>(handle, [&](Class& owner) { return own.on_delete(owner, key, value, own.state); });
  }

  Kept kept;
  int (*copy_in_c)(Handle, int, void*, void*, void*, int*);
  int (*delete_in_c)(Handle, int, void*, void*);
  typename Class::Copy* on_copy;
  typename Class::Delete* on_delete;
  void* state;
};

template <class Class, class Handle>
void relay_error(Handle handle, int code, void* function) {
  with_object<Class>(handle, [&](Class& scope) {
    reinterpret_cast<void (*)(Class&, int*, ...)>(function)(scope, &code, "an MPI call", nullptr);
    return code;
  });
}

// Open MPI's header makes these too, with new.
struct GeneralizedRequest {
  void* state;
  int (*query)(void*, Status&);
  int (*free)(void*);
  int (*cancel)(void*, bool);
};

// Each function of a data representation returns nothing in Open MPI. There a converter may also be a C function.
#ifdef MPICH
using Outcome = int;
#else
using Outcome = void;
#endif
template <class Offset>
using Convert = Outcome(void*, Datatype&, int, void*, Offset, void*);
using ConvertInC = int(void*, MPI_Datatype, int, void*, long long, void*);
using Measure = Outcome(const Datatype&, MPI_Aint&, void*);

int code_of(auto call) {
  if constexpr (std::is_void_v<decltype(call())>) {
    call();
    return MPI_SUCCESS;
  } else {
    return call();
  }
}

template <class Read, class Write>
struct Representation {
  template <auto Representation::* Way>
  static int relay(void* memory, MPI_Datatype handle, int count, void* file, MPI_Offset position, void* state) {
    const auto& own = *static_cast<Representation*>(state);
    if constexpr (std::is_same_v<std::decay_t<decltype(own.*Way)>, ConvertInC*>) {
      return (own.*Way)(memory, handle, count, file, position, own.state);
    } else {
      Datatype type(handle);
      return code_of([&] { return (own.*Way)(memory, type, count, file, position, own.state); });
    }
  }

  static int relay_extent(MPI_Datatype handle, MPI_Aint* extent, void* state) {
    const auto& own = *static_cast<Representation*>(state);
    return code_of([&] { return own.measure(Datatype(handle), *extent, own.state); });
  }

  static void add(const char* name, Read* read, Write* write, Measure* measure, void* state) {
    check(MPI_Register_datarep(name, read != nullptr ? relay<&Representation::read> : nullptr,
                               write != nullptr ? relay<&Representation::write> : nullptr, relay_extent,
                               new Representation{{}, read, write, measure, state}));
  }

  Kept kept;
  Read* read;
  Write* write;
  Measure* measure;
  void* state;
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the names are MPI's
#define WEFT_KEYS(Class, Handle, make)                                                                         \
  int Class::do_create_keyval(int (*copy_in_c)(Handle, int, void*, void*, void*, int*),                        \
                              int (*delete_in_c)(Handle, int, void*, void*), Copy* on_copy, Delete* on_delete, \
                              void* state, int& key) {                                                         \
    using Own = Key<Class, Handle>;                                                                            \
    return make(Own::relay_copy, Own::relay_delete, &key,                                                      \
                new Own{{}, copy_in_c, delete_in_c, on_copy, on_delete, state});                               \
  }                                                                                                            \
  int Class::Create_keyval(Copy* on_copy, Delete* on_delete, void* state) {                                    \
    int key = MPI_KEYVAL_INVALID;                                                                              \
    check(do_create_keyval(nullptr, nullptr, on_copy, on_delete, state, key));                                 \
    return key;                                                                                                \
  }
WEFT_KEYS(Comm, MPI_Comm, MPI_Comm_create_keyval)
WEFT_KEYS(Datatype, MPI_Datatype, MPI_Type_create_keyval)
WEFT_KEYS(Win, MPI_Win, MPI_Win_create_keyval)

#define WEFT_HANDLERS(Class)                                                                    \
  Errhandler Class::Create_errhandler(void (*function)(Class&, int*, ...)) {                    \
    Errhandler made;                                                                            \
    check(MPIX_##Class##_create_errhandler_x(relay_error<Class, MPI_##Class>, nullptr,          \
                                             reinterpret_cast<void*>(function), &made.handle)); \
    return made;                                                                                \
  }
WEFT_HANDLERS(Comm)
WEFT_HANDLERS(File)
WEFT_HANDLERS(Win)

#define WEFT_REPRESENTATION(Read, Write)                                                             \
  void Register_datarep(const char* name, Read* read, Write* write, Measure* measure, void* state) { \
    Representation<Read, Write>::add(name, read, write, measure, state);                             \
  }
WEFT_REPRESENTATION(Convert<long long>, Convert<long long>)
#ifdef MPICH
WEFT_REPRESENTATION(Convert<long>, Convert<long>)
#else
WEFT_REPRESENTATION(Convert<long long>, ConvertInC)
WEFT_REPRESENTATION(ConvertInC, Convert<long long>)
WEFT_REPRESENTATION(ConvertInC, ConvertInC)
#endif

extern "C" {

// Open MPI's header gives these four to the C library.
void ompi_mpi_cxx_op_intercept(void* in, void* inout, const int* length, MPI_Datatype* type, User_function* function) {
  function(in, inout, *length, Datatype(*type));
}

int ompi_mpi_cxx_grequest_query_fn_intercept(void* state, MPI_Status* status) {
  const auto& own = *static_cast<GeneralizedRequest*>(state);
  Status shown(*status);
  const int code = own.query(own.state, shown);
  *status = shown.handle;
  return code;
}

int ompi_mpi_cxx_grequest_free_fn_intercept(void* state) {
  const std::unique_ptr<GeneralizedRequest> own(static_cast<GeneralizedRequest*>(state));
  return own->free(own->state);
}

int ompi_mpi_cxx_grequest_cancel_fn_intercept(void* state, int complete) {
  const auto& own = *static_cast<GeneralizedRequest*>(state);
  return own.cancel(own.state, complete != 0);
}
}

Grequest Grequest::Start(int (*query)(void*, Status&), int (*free)(void*), int (*cancel)(void*, bool), void* state) {
  check(MPI_Grequest_start(ompi_mpi_cxx_grequest_query_fn_intercept, ompi_mpi_cxx_grequest_free_fn_intercept,
                           ompi_mpi_cxx_grequest_cancel_fn_intercept,
                           new GeneralizedRequest{state, query, free, cancel}, &handle));
  return *this;
}

void Op::Init(User_function* function, bool commutes) {
  const auto relay = [](void* in, void* inout, MPI_Count count, MPI_Datatype type, void* state) {
    reinterpret_cast<User_function*>(state)(in, inout, static_cast<int>(count), Datatype(type));
  };
  check(MPIX_Op_create_x(relay, nullptr, commutes ? 1 : 0, reinterpret_cast<void*>(function), &handle));
}
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

}  // namespace MPI

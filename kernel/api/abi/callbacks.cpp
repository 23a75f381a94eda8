// The program's reductions, error handlers and attribute callbacks, adapted to the kernel's. See
// callbacks_come_adapted.
#include <memory>

#include "kernel/api/abi/arguments.hpp"
#include "kernel/api/abi/callbacks.hpp"
#include "kernel/error/handler.hpp"
#include "kernel/object/attributes.hpp"
#include "kernel/reduction/reduction.hpp"

namespace weft::abi {
namespace {

// What a wrapper takes for a function of the program's, from the kernel's callback.
template <class Callback>
struct Adapted {
  template <class Function>
  operator Function*() {
    return callback ? reinterpret_cast<Function*>(&callback) : nullptr;
  }

  Callback callback;
};

template <class Callback>
Adapted<Callback> adapted(auto* function, auto callback) {
  return {function != nullptr ? Callback(std::move(callback)) : Callback()};
}

// With no handle this gives the first of the predefined ones, which is the null handle.
template <class Rule>
auto shown(Handle handle) {
  return Rule::out(from_handle<typename Rule::Native>(handle));
}

template <class Rule>
auto copier(auto* given) {
  auto* const function = as<int(typename Rule::Foreign, int, void*, void*, void*, int*)>(given);
  return adapted<CopyAttribute>(
      given, [=](Handle owner, int key, void* state, void* value, std::optional<void*>& copy) {
        void* made = value;
        int keep = 0;
        const int code = function(shown<Rule>(owner), key, state, value, static_cast<void*>(&made), &keep);
        if (keep != 0) copy = made;
        return Error::in(code);
      });
}

template <class Rule>
auto deleter(auto* given) {
  auto* const function = as<int(typename Rule::Foreign, int, void*, void*)>(given);
  return adapted<DeleteAttribute>(given, [=](Handle owner, int key, void* value, void* state) {
    return Error::in(function(shown<Rule>(owner), key, value, state));
  });
}

template <class Rule>
auto handler(auto* given) {
  auto* const function = as<void(typename Rule::Foreign*, int*, ...)>(given);
  return adapted<ErrorHandler::Callback>(given, [=](Handle scope, int code) {
    auto handle = shown<Rule>(scope);
    const int raised = Error::out(code);
    int left = raised;
    // Handlers written for either MPI may read a message after the code, and one written for Open MPI a null after it.
    function(&handle, &left, "an MPI call", nullptr);
    return left == raised ? code : Error::in(left);
  });
}

// Where the operation that this thread made last keeps the argument for ompi_op_set_cxx_callback to set.
thread_local void** latest_fifth_argument = nullptr;

template <class Length>
int make_operation(auto make, void (*given)(void*, void*, Length*, MPI_Datatype*), int commutes, MPI_Op* made) {
  auto* const function = as<void(void*, void*, Length*, Datatype::Foreign*, void*)>(given);
  const auto fifth = std::make_shared<void*>();
  const auto call = [=](void* in, void* inout, Length* length, MPI_Datatype* type) {
    Datatype::Foreign handle = Datatype::out(*type);
    function(in, inout, length, &handle, *fifth);
  };
  const int code = make(adapted<UserFunctionOf<Length>>(given, call), commutes, made);
  latest_fifth_argument = code == MPI_SUCCESS ? fifth.get() : nullptr;
  return code;
}

using Destructor = void(void*);

// Runs the program's destructor when the last copy goes, but not if the call fails that it was made for.
class State {
 public:
  explicit State(void* state) : held_(std::make_shared<Held>(state)) {}

  void* get() const { return held_->state; }
  int own_unless(int code, Destructor* destructor) const {
    if (code == MPI_SUCCESS) held_->destructor = destructor;
    return code;
  }

 private:
  struct Held {
    explicit Held(void* state) : state(state) {}
    ~Held() {
      if (destructor != nullptr) destructor(state);
    }
    void* state;
    Destructor* destructor = nullptr;
  };

  std::shared_ptr<Held> held_;
};

template <class Rule>
int make_handler_with_state(auto make, void (*function)(typename Rule::Foreign, int, void*), Destructor* destructor,
                            void* given, Errhandler::Foreign* made) {
  const State state(given);
  const auto call = [=](Handle scope, int code) {
    function(shown<Rule>(scope), Error::out(code), state.get());
    return code;
  };
  return state.own_unless(make(adapted<ErrorHandler::Callback>(function, call), Out<Errhandler>(made)), destructor);
}

using Combine = void(void*, void*, MPI_Count, Datatype::Foreign, void*);

int make_operation_with_state(Combine* function, Destructor* destructor, int commutes, void* given, Op::Foreign* made) {
  const State state(given);
  const auto call = [=](void* in, void* inout, const MPI_Count* length, MPI_Datatype* type) {
    function(in, inout, *length, Datatype::out(*type), state.get());
  };
  return state.own_unless(
      weft_MPI_Op_create_c(adapted<UserFunctionOf<MPI_Count>>(function, call), commutes, Out<Op>(made)), destructor);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define WEFT_KEY_MAKER(name, Rule, Copy, Delete)                                         \
  int amended::name(Copy* on_copy, Delete* on_delete, int* key, void* state) {           \
    return weft_MPI_##name(copier<Rule>(on_copy), deleter<Rule>(on_delete), key, state); \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define WEFT_HANDLER_MAKER(Kind)                                                                                \
  int amended::Kind##_create_errhandler(MPI_##Kind##_errhandler_function* function, MPI_Errhandler* made) {     \
    return weft_MPI_##Kind##_create_errhandler(handler<Kind>(function), made);                                  \
  }                                                                                                             \
  int handler_of_##Kind(void (*)(Kind::Foreign, int, void*), Destructor*, void*,                                \
                        Errhandler::Foreign*) asm("PMPIX_" #Kind "_create_errhandler_x");                       \
  int handler_of_##Kind(void (*function)(Kind::Foreign, int, void*), Destructor* destructor, void* state,       \
                        Errhandler::Foreign* made) {                                                            \
    WEFT_ALLOCATING(                                                                                            \
        "MPIX_" #Kind "_create_errhandler_x",                                                                   \
        make_handler_with_state<Kind>(weft_MPI_##Kind##_create_errhandler, function, destructor, state, made)); \
  }                                                                                                             \
  WEFT_ALSO_EXPORT(handler_of_##Kind, PMPIX_##Kind##_create_errhandler_x, MPIX_##Kind##_create_errhandler_x)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
WEFT_KEY_MAKER(Keyval_create, Comm, MPI_Copy_function, MPI_Delete_function)
WEFT_KEY_MAKER(Comm_create_keyval, Comm, MPI_Comm_copy_attr_function, MPI_Comm_delete_attr_function)
WEFT_KEY_MAKER(Type_create_keyval, Datatype, MPI_Type_copy_attr_function, MPI_Type_delete_attr_function)
WEFT_KEY_MAKER(Win_create_keyval, Win, MPI_Win_copy_attr_function, MPI_Win_delete_attr_function)
// NOLINTEND(bugprone-macro-parentheses)

WEFT_HANDLER_MAKER(Comm);
WEFT_HANDLER_MAKER(File);
WEFT_HANDLER_MAKER(Session);
WEFT_HANDLER_MAKER(Win);

int amended::Op_create(MPI_User_function* function, int commutes, MPI_Op* made) {
  return make_operation(weft_MPI_Op_create, function, commutes, made);
}

int amended::Op_create_c(MPI_User_function_c* function, int commutes, MPI_Op* made) {
  return make_operation(weft_MPI_Op_create_c, function, commutes, made);
}

int operation_with_state(Combine*, Destructor*, int, void*, Op::Foreign*) asm("PMPIX_Op_create_x");
int operation_with_state(Combine* function, Destructor* destructor, int commutes, void* state, Op::Foreign* made) {
  WEFT_ALLOCATING("MPIX_Op_create_x", make_operation_with_state(function, destructor, commutes, state, made));
}
WEFT_ALSO_EXPORT(operation_with_state, PMPIX_Op_create_x, MPIX_Op_create_x);

extern "C" void weft_define_throwing_handler(void (*function)(int code)) {
  const auto call = [function](Handle /*scope*/, int code) {
    function(Error::out(code));
    return code;
  };
  error_handlers.predefine(Handle{spare_errors_throw_exceptions}, new ErrorHandler(ObjectKind::communicator, call));
}

// Open MPI's C++ header calls this straight after MPI_Op_create, with what the function is to get as a fifth argument.
extern "C" void ompi_op_set_cxx_callback(Op::Foreign /*operation*/, void* function) {
  if (latest_fifth_argument != nullptr) *std::exchange(latest_fifth_argument, nullptr) = function;
}

}  // namespace weft::abi

// The callbacks that have a state: the kernel is given a relay, whose state holds the program's function and its state.
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "kernel/api/abi/arguments.hpp"
#include "kernel/api/abi/callbacks.hpp"

namespace weft::abi {
namespace {

struct GeneralizedRequest {
  static int relay_query(void* state, MPI_Status* status) {
    const auto& request = *static_cast<GeneralizedRequest*>(state);
    Status shown{};
    store(*status, shown);
    const int code = request.query(request.state, &shown);
    load(shown, *status);
    return Error::in(code);
  }

  static int relay_free(void* state) {
    const std::unique_ptr<GeneralizedRequest> request(static_cast<GeneralizedRequest*>(state));
    return request->free != nullptr ? Error::in(request->free(request->state)) : MPI_SUCCESS;
  }

  static int relay_cancel(void* state, int complete) {
    const auto& request = *static_cast<GeneralizedRequest*>(state);
    return Error::in(request.cancel(request.state, complete));
  }

  int (*query)(void*, Status*);
  MPI_Grequest_free_function* free;
  MPI_Grequest_cancel_function* cancel;
  void* state;
};

template <class Count>
struct Representation {
  using Convert = int(void*, Datatype::Foreign, Count, void*, MPI_Offset, void*);

  template <Convert* Representation::* Way>
  static int relay(void* memory, MPI_Datatype type, Count count, void* file, MPI_Offset position, void* state) {
    const auto& own = *static_cast<Representation*>(state);
    return Error::in((own.*Way)(memory, Datatype::out(type), count, file, position, own.state));
  }

  static int relay_extent(MPI_Datatype type, MPI_Aint* extent, void* state) {
    const auto& own = *static_cast<Representation*>(state);
    return Error::in(own.extent(Datatype::out(type), extent, own.state));
  }

  // The kernel keeps a representation as long as the process lasts.
  static int add(auto call, const char* name, auto* read, auto* write, auto* extent, void* state) {
    auto* const own = new Representation{as<Convert>(read), as<Convert>(write),
                                         as<int(Datatype::Foreign, MPI_Aint*, void*)>(extent), state};
    const int code = call(name, read != nullptr ? relay<&Representation::read> : nullptr,
                          write != nullptr ? relay<&Representation::write> : nullptr,
                          extent != nullptr ? relay_extent : nullptr, own);
    if (code != MPI_SUCCESS) delete own;
    return code;
  }

  Convert* read;
  Convert* write;
  int (*extent)(Datatype::Foreign, MPI_Aint*, void*);
  void* state;
};

struct Listener {
  void (*function)(MPI_T_event_instance, MPI_T_event_registration, int, void*);
  void* state;
};

// A callback may still be running when it is replaced, so listeners stay until the registration ends.
struct Registration {
  std::list<Listener> listeners;
  void (*on_dropped)(MPI_Count, MPI_T_event_registration, int, int, void*) = nullptr;
  void (*on_free)(MPI_T_event_registration, int, void*) = nullptr;
};

constinit std::mutex registrations_mutex;

// Needs the mutex held.
std::map<MPI_T_event_registration, Registration>& registrations() {
  static auto& all = *new std::map<MPI_T_event_registration, Registration>;
  return all;
}

auto with_registration(MPI_T_event_registration handle, auto use) {
  const std::lock_guard lock(registrations_mutex);
  return use(registrations()[handle]);
}

void relay_event(MPI_T_event_instance event, MPI_T_event_registration handle, MPI_T_cb_safety safety, void* state) {
  const auto& listener = *static_cast<Listener*>(state);
  listener.function(event, handle, Safety::out(safety), listener.state);
}

// It gets the state of the callback that has missed the events, if there is one.
void relay_dropped(MPI_Count count, MPI_T_event_registration handle, int source, MPI_T_cb_safety safety, void* state) {
  auto* const function = with_registration(handle, [](const Registration& own) { return own.on_dropped; });
  if (function == nullptr) return;
  function(count, handle, source, Safety::out(safety),
           state != nullptr ? static_cast<Listener*>(state)->state : nullptr);
}

void relay_farewell(MPI_T_event_registration handle, MPI_T_cb_safety safety, void* state) {
  auto* const function = with_registration(handle, [&](const Registration& own) {
    auto* const last = own.on_free;
    registrations().erase(handle);
    return last;
  });
  if (function != nullptr) function(handle, Safety::out(safety), state);
}

}  // namespace

namespace amended {

int Grequest_start(MPI_Grequest_query_function* query, MPI_Grequest_free_function* free,
                   MPI_Grequest_cancel_function* cancel, void* state, MPI_Request* request) {
  auto* const own = new GeneralizedRequest{as<int(void*, Status*)>(query), free, cancel, state};
  const int code = weft_MPI_Grequest_start(
      query != nullptr ? GeneralizedRequest::relay_query : nullptr, GeneralizedRequest::relay_free,
      cancel != nullptr ? GeneralizedRequest::relay_cancel : nullptr, own, request);
  if (code != MPI_SUCCESS) delete own;
  return code;
}

int Register_datarep(const char* name, MPI_Datarep_conversion_function* read, MPI_Datarep_conversion_function* write,
                     MPI_Datarep_extent_function* extent, void* state) {
  return Representation<int>::add(weft_MPI_Register_datarep, name, read, write, extent, state);
}

int Register_datarep_c(const char* name, MPI_Datarep_conversion_function_c* read,
                       MPI_Datarep_conversion_function_c* write, MPI_Datarep_extent_function* extent, void* state) {
  return Representation<MPI_Count>::add(weft_MPI_Register_datarep_c, name, read, write, extent, state);
}

int T_event_register_callback(MPI_T_event_registration handle, MPI_T_cb_safety safety, MPI_Info info, void* state,
                              MPI_T_event_cb_function* function) {
  Listener* const listener = with_registration(handle, [&](Registration& own) {
    return &own.listeners.emplace_back(as<std::remove_pointer_t<decltype(Listener::function)>>(function), state);
  });
  return weft_MPI_T_event_register_callback(handle, safety, info, listener,
                                            function != nullptr ? relay_event : nullptr);
}

int T_event_set_dropped_handler(MPI_T_event_registration handle, MPI_T_event_dropped_cb_function* function) {
  with_registration(handle, [&](Registration& own) {
    own.on_dropped = as<std::remove_pointer_t<decltype(own.on_dropped)>>(function);
  });
  return weft_MPI_T_event_set_dropped_handler(handle, relay_dropped);
}

int T_event_handle_free(MPI_T_event_registration handle, void* state, MPI_T_event_free_cb_function* function) {
  with_registration(
      handle, [&](Registration& own) { own.on_free = as<std::remove_pointer_t<decltype(own.on_free)>>(function); });
  return weft_MPI_T_event_handle_free(handle, state, relay_farewell);
}

}  // namespace amended
}  // namespace weft::abi

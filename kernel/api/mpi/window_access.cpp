#include <array>

#include "kernel/api/mpi/window.hpp"
#include "kernel/memory/whereabouts.hpp"
#include "kernel/request/pool.hpp"

namespace weft::mpi {
namespace {

// Runs an operation that makes a request only if it must.
template <class Operation>
Result<Handle> with_request(Operation operation) {
  auto request = from_handle<MPI_Request>(RequestPool::finished_send);
  WEFT_TRY(operation(&request));
  return to_handle(request);
}

[[gnu::always_inline]] inline Result<weft_window_place> place_at(Rank target, Bytes displacement, Count count,
                                                                 const Datatype& type, Window& window) {
  WEFT_TRY(window.epochs().admit(target));
  if (Bytes size = 0; __builtin_mul_overflow(count, type.size(), &size)) {
    return fail(MPI_ERR_COUNT, "target_count is {}, and so many elements of {} bytes fit no memory", count,
                type.size());
  }
  return weft_window_place{number(target), displacement, to_plugin(Buffer(nullptr, count, type))};
}

Result<> check_fits(const char* source, Bytes size, const char* destination, Bytes room) {
  if (size <= room) return {};
  return fail(MPI_ERR_TRUNCATE, "the {} buffer has {} bytes, but the {} buffer holds {}", source, size, destination,
              room);
}

// Programs mix names such as MPI_LONG and MPI_INT64_T, which is harmless.
bool alike(const Datatype& one, const Datatype& other) {
  if (&one == &other) return true;
  const Scalar first = one.scalar();
  const Scalar second = other.scalar();
  return one.members().empty() && other.members().empty() && first.width == second.width &&
         first.complex == second.complex &&
         (first.category == second.category || (first.integer() && second.integer()));
}

Result<> check_elements(const Datatype& type, const char* name, const Datatype& target_type) {
  if (type.size() == 0 || target_type.size() == 0) return {};
  if (type.basic() == nullptr || target_type.basic() == nullptr) {
    return fail(MPI_ERR_TYPE, "{} mixes predefined types, but an accumulate needs all of its data to have one",
                type.basic() == nullptr ? name : "target_datatype");
  }
  if (alike(*type.basic(), *target_type.basic())) return {};
  return fail(MPI_ERR_TYPE, "{} is made of {}, but target_datatype of {}", name, type.basic()->name().get(),
              target_type.basic()->name().get());
}

[[gnu::always_inline]] inline Result<weft_buffer> check_against(const RawBuffer& raw, const Datatype& target_type) {
  const Buffer buffer = WEFT_TRY(raw.check());
  const Datatype& type = *datatypes.find(reinterpret_cast<std::uintptr_t>(raw.type));
  if (buffer.size() > 0 && (&type != &target_type || type.basic() == nullptr)) {
    WEFT_TRY(check_elements(type, raw.names.type, target_type));
  }
  return to_plugin(buffer);
}

Result<> check_predefined(const Reduction& operation) {
  if (operation.predefined()) return {};
  return fail(MPI_ERR_OP, "a window takes only predefined operations, not one from MPI_Op_create");
}

Result<> check_predefined(const Datatype& type) {
  return type.permanent() ? Result<>() : fail(MPI_ERR_TYPE, "this call needs a predefined datatype");
}

Result<> check_buffer(const void* address, const char* name) {
  return address != nullptr ? Result<>() : fail(MPI_ERR_BUFFER, "{} is a null pointer", name);
}

MPI_Datatype element_of(const Datatype& type) { return from_handle<MPI_Datatype>(type.basic()->handle()); }

// `operand` is null with MPI_NO_OP.
Result<> combine(const weft_buffer* operand, const weft_buffer* former, const weft_window_place& place,
                 const Datatype& type, MPI_Op operation, Window& window, MPI_Request* request) {
  if ((operand != nullptr ? operand->size : place.shape.size) == 0) return {};
  return window.ask(&weft_onesided_calls::accumulate, operand, former, &place, operation, element_of(type), request);
}

// The plugin reads the two values at once, but may store the result later.
[[gnu::noinline]] Result<> compare_and_swap_anywhere(const void* origin, const void* expected, void* result,
                                                     const Datatype& type, Rank target, Bytes displacement,
                                                     Window& window) {
  std::array<std::byte, 2 * sizeof(__int128)> both;
  const Bytes width = std::clamp<Bytes>(type.size(), 1, sizeof(__int128));
  located(origin, width).pack(0, both.data(), width);
  located(expected, width).pack(0, both.data() + width, width);
  const weft_buffer former = to_plugin(located(result, width));
  if (former.memory == WEFT_HOST_MEMORY) {
    return window.ask(&weft_onesided_calls::compare_and_swap, both.data(), result, number(target), displacement,
                      both.data() + width, element_of(type));
  }
  const weft_buffer operand = to_plugin(Buffer(both.data(), 2 * width));
  return combine(&operand, &former, WEFT_TRY(place_at(target, displacement, 1, type, window)), type, MPI_OP_NULL,
                 window, nullptr);
}

}  // namespace

Result<> put(const Buffer& origin, Rank target, Bytes displacement, Count count, const Datatype& type, Window& window,
             MPI_Request* request) {
  if (target == no_process) return {};
  const weft_window_place to = WEFT_TRY(place_at(target, displacement, count, type, window));
  WEFT_TRY(check_fits("origin", origin.size(), "target", to.shape.size));
  const weft_buffer from = to_plugin(origin);
  return from.size == 0 ? Result<>() : window.ask(&weft_onesided_calls::put, &from, &to, request);
}

Result<> get(const Buffer& origin, Rank target, Bytes displacement, Count count, const Datatype& type, Window& window,
             MPI_Request* request) {
  if (target == no_process) return {};
  const weft_window_place from = WEFT_TRY(place_at(target, displacement, count, type, window));
  WEFT_TRY(check_fits("target", from.shape.size, "origin", origin.size()));
  const weft_buffer into = to_plugin(origin);
  return from.shape.size == 0 ? Result<>() : window.ask(&weft_onesided_calls::get, &into, &from, request);
}

Result<> accumulate(const RawBuffer& origin, Rank target, Bytes displacement, Count count, const Datatype& type,
                    const Reduction& operation, Window& window, MPI_Request* request) {
  const weft_buffer operand = WEFT_TRY(check_against(origin, type));
  WEFT_TRY(check_predefined(operation));
  if (operation.which() == Operator::no_operation) {
    return fail(MPI_ERR_OP, "MPI_NO_OP is only for the calls that also fetch, such as MPI_Get_accumulate");
  }
  if (target == no_process) return {};
  const weft_window_place place = WEFT_TRY(place_at(target, displacement, count, type, window));
  WEFT_TRY(check_fits("origin", operand.size, "target", place.shape.size));
  return combine(&operand, nullptr, place, type, from_handle<MPI_Op>(operation.handle()), window, request);
}

Result<> get_accumulate(const RawBuffer& origin, const RawBuffer& result, Rank target, Bytes displacement, Count count,
                        const Datatype& type, const Reduction& operation, Window& window, MPI_Request* request) {
  WEFT_TRY(check_predefined(operation));
  const weft_buffer former = WEFT_TRY(check_against(result, type));
  const weft_buffer operand =
      operation.which() == Operator::no_operation ? weft_buffer{} : WEFT_TRY(check_against(origin, type));
  if (target == no_process) return {};
  const weft_window_place place = WEFT_TRY(place_at(target, displacement, count, type, window));
  WEFT_TRY(check_fits("origin", operand.size, "target", place.shape.size));
  WEFT_TRY(check_fits("target", place.shape.size, "result", former.size));
  // What the operand does not reach is only fetched.
  if (operand.size < place.shape.size) {
    WEFT_TRY(combine(nullptr, &former, place, type, MPI_NO_OP, window, operand.size == 0 ? request : nullptr));
  }
  return combine(&operand, &former, place, type, from_handle<MPI_Op>(operation.handle()), window, request);
}

Result<> fetch_and_op(const void* origin, void* result, const Datatype& type, Rank target, Bytes displacement,
                      const Reduction& operation, Window& window) {
  WEFT_TRY(check_predefined(type));
  WEFT_TRY(check_predefined(operation));
  if (target == no_process) return {};
  const bool reads = operation.which() == Operator::no_operation;
  if (!reads) WEFT_TRY(check_buffer(origin, "origin_addr"));
  WEFT_TRY(check_buffer(result, "result_addr"));
  const weft_buffer operand = reads ? weft_buffer{} : to_plugin(WEFT_TRY(located(origin, 1, type)));
  const weft_buffer former = to_plugin(WEFT_TRY(located(result, 1, type)));
  return combine(reads ? nullptr : &operand, &former, WEFT_TRY(place_at(target, displacement, 1, type, window)), type,
                 from_handle<MPI_Op>(operation.handle()), window, nullptr);
}

Result<> compare_and_swap(const void* origin, const void* expected, void* result, const Datatype& type, Rank target,
                          Bytes displacement, Window& window) {
  WEFT_TRY(check_predefined(type));
  const Scalar scalar = type.basic()->scalar();
  if (!scalar.integer() && scalar.category != Category::logical && scalar.category != Category::byte) {
    return fail(MPI_ERR_TYPE, "this call needs an integer, logical or byte type, not {}", type.basic()->name().get());
  }
  if (target == no_process) return {};
  WEFT_TRY(check_buffer(origin, "origin_addr"));
  WEFT_TRY(check_buffer(expected, "compare_addr"));
  WEFT_TRY(check_buffer(result, "result_addr"));
  WEFT_TRY(window.epochs().admit(target));
  if (devices_suspected())
    return compare_and_swap_anywhere(origin, expected, result, type, target, displacement, window);
  return window.ask(&weft_onesided_calls::compare_and_swap, origin, result, number(target), displacement, expected,
                    element_of(type));
}

Result<Handle> rput(const Buffer& origin, Rank target, Bytes displacement, Count count, const Datatype& type,
                    Window& window) {
  return with_request(
      [&](MPI_Request* request) { return put(origin, target, displacement, count, type, window, request); });
}

Result<Handle> rget(const Buffer& origin, Rank target, Bytes displacement, Count count, const Datatype& type,
                    Window& window) {
  return with_request(
      [&](MPI_Request* request) { return get(origin, target, displacement, count, type, window, request); });
}

Result<Handle> raccumulate(const RawBuffer& origin, Rank target, Bytes displacement, Count count, const Datatype& type,
                           const Reduction& operation, Window& window) {
  return with_request([&](MPI_Request* request) {
    return accumulate(origin, target, displacement, count, type, operation, window, request);
  });
}

Result<Handle> rget_accumulate(const RawBuffer& origin, const RawBuffer& result, Rank target, Bytes displacement,
                               Count count, const Datatype& type, const Reduction& operation, Window& window) {
  return with_request([&](MPI_Request* request) {
    return get_accumulate(origin, result, target, displacement, count, type, operation, window, request);
  });
}

}  // namespace weft::mpi

// Puts, gets and their ordering. Each call does itself what is a load or a store, and leaves the rest to the plugin.
#include <algorithm>

#include "ipc/chooser.hpp"
#include "ipc/uncached_copy.hpp"
#include "ipc/watched_copy.hpp"
#include "kernel/api/mpi/datatype.hpp"
#include "kernel/api/mpi/request.hpp"
#include "kernel/api/shmem/image.hpp"
#include "kernel/api/shmem/space.hpp"

namespace weft::shmem {
namespace {

using Calls = weft_onesided_calls;

std::byte* bytes_at(const void* address) { return static_cast<std::byte*>(const_cast<void*>(address)); }

[[gnu::always_inline]] inline void copy_bytes(void* to, const void* from, std::size_t size) {
  const auto length = static_cast<Bytes>(size);
  if (!ipc::copy_if_word(bytes_at(to), bytes_at(from), length)) ipc::copy(bytes_at(to), bytes_at(from), length);
}

// Stores past the caches are twice as quick if the lines are not in this core's, and much slower if they are.
constexpr std::size_t shortest_timed_put = 4 << 10;
// No core stores more than this to memory in a nanosecond, so a put that does has found its lines in the caches.
constexpr Bytes most_uncached_per_nanosecond = 40;

[[gnu::noinline]] void put_long(Mapped target, const std::byte* from, Bytes size, int pe) {
  static constinit thread_local ipc::ChooserBySize<shortest_timed_put, 12> choosers;
  std::byte* const to = target.address;
  const auto copy = [&](ipc::Chooser::Choice uncached) {
    if (!uncached.other) return ipc::copy(to, from, size);
    const auto head = static_cast<Bytes>(-reinterpret_cast<std::uintptr_t>(to) % ipc::cache_line);
    const Bytes tail = size - (size - head) % ipc::cache_line;
    ipc::copy(to, from, head);
    ipc::copy_uncached(to + head, from + head, tail - head, {});
    ipc::copy(to + tail, from + tail, size - tail);
    ipc::finish_uncached();
  };
  choosers[size].write(size, copy, size / most_uncached_per_nanosecond);
  announce(*target.alarm, pe);
}

void put_by_plugin(Call call, const Buffer& from, const Place& place, const Buffer& shape, int pe, Return when) {
  Window& window = window_to_write(call, *place.region, pe);
  const auto offset = static_cast<Bytes>(place.offset);
  if (from.plain() && shape.plain() &&
      window.try_at_once(&Calls::put_at_once, from.address(), from.size(), pe, offset)) {
    return;
  }
  const weft_buffer source = to_plugin(from);
  const weft_window_place target{pe, offset, to_plugin(shape)};
  // Unlike a flush, this lets a put that the plugin has copied stay, and share a frame with what follows.
  MPI_Request unfinished = MPI_REQUEST_NULL;
  must(call, window.ask(&Calls::put, &source, &target, when == Return::when_done ? &unfinished : nullptr));
  if (unfinished != MPI_REQUEST_NULL) must(call, mpi::wait(unfinished, nullptr));
  // It may have been a copy between the processes.
  if (Alarm* alarm = place.region->routes[pe].alarm) announce(*alarm, pe);
}

void get_by_plugin(Call call, const Buffer& into, const Place& place, const Buffer& shape, int pe, Return when) {
  Window& window = window_to_read(*place.region);
  const weft_buffer destination = to_plugin(into);
  const weft_window_place source{pe, static_cast<Bytes>(place.offset), to_plugin(shape)};
  must(call, window.ask(&Calls::get, &destination, &source, nullptr));
  if (when == Return::when_done) finish_locally(call, window, pe);
}

// Constants are the same on every PE.
bool is_constant_on(const void* address, std::size_t size, int pe) {
  return static_cast<unsigned>(pe) < space.pes && find_place(address, 1).region == nullptr &&
         is_constant(address, size);
}

[[gnu::noinline]] void put_slowly(Call call, void* to, const void* from, std::size_t size, int pe, Return when) {
  if (size == 0) return;
  const Place place = locate(call, to, size, pe);
  const auto length = static_cast<Bytes>(size);
  put_by_plugin(call, {&given(call, bytes_at(from), "source"), length}, place, {nullptr, length}, pe, when);
}

[[gnu::noinline]] void get_slowly(Call call, void* to, const void* from, std::size_t size, int pe, Return when) {
  if (size == 0) return;
  std::byte* const into = &given(call, bytes_at(to), "dest");
  if (is_constant_on(from, size, pe)) return copy_bytes(into, from, size);
  const auto length = static_cast<Bytes>(size);
  get_by_plugin(call, {into, length}, locate(call, from, size, pe), {nullptr, length}, pe, when);
}

template <class Word>
[[gnu::noinline]] void put_word_slowly(Call call, void* to, Word word, int pe) {
  put_slowly(call, to, &word, sizeof word, pe, Return::when_done);
}

template <class Word>
[[gnu::noinline]] Word get_word_slowly(Call call, const void* from, int pe) {
  if (space.crowded) yield_now_and_then();
  Word word;
  get(call, &word, from, sizeof word, pe, Return::when_done);
  return word;
}

// The elements at one end of a strided operation.
class Elements {
 public:
  Elements(Call call, const Strided& shape, std::ptrdiff_t stride)
      : call_(call), shape_(shape), stride_(stride), span_(bytes(shape.count - 1, bytes(stride, shape.width))) {
    if (stride < 1) refuse(call, "a stride is {}, but must be at least 1", stride);
    if (span_ > std::numeric_limits<Bytes>::max() - shape.width) {
      refuse(call, "{} elements with a stride of {} fit no memory", shape.count, stride);
    }
    span_ += shape.width;
  }

  std::size_t span() const { return span_; }
  // Valid for as long as this is.
  Buffer at(const void* address) {
    if (stride_ == 1 || shape_.count == 1) return {address, static_cast<Bytes>(span_)};
    const auto width = static_cast<Bytes>(shape_.width);
    const Datatype& byte = *datatypes.find(reinterpret_cast<std::uintptr_t>(MPI_BYTE));
    type_ = must(call_, mpi::type_create_hvector(static_cast<Count>(shape_.count), width, stride_ * width, byte, true));
    must(call_, mpi::type_commit(*type_));
    return {address, 1, *type_};
  }

 private:
  Call call_;
  const Strided& shape_;
  std::ptrdiff_t stride_;
  std::size_t span_;
  Ref<Datatype> type_;
};

template <std::ptrdiff_t width>
void copy_elements(std::byte* to, const std::byte* from, Strided shape) {
  for (std::ptrdiff_t index = 0; index < static_cast<std::ptrdiff_t>(shape.count); ++index) {
    std::memcpy(to + index * shape.to_stride * width, from + index * shape.from_stride * width, width);
  }
}

}  // namespace

void copy_strided(std::byte* to, const std::byte* from, const Strided& shape) {
  constexpr std::array by_width{copy_elements<1>, copy_elements<2>, copy_elements<4>, copy_elements<8>,
                                copy_elements<16>};
  by_width[std::countr_zero(shape.width)](to, from, shape);
}

void put(Call call, void* to, const void* from, std::size_t size, int pe, Return when) {
  const Mapped target = find_mapped(to, size, pe);
  if (!target || from == nullptr) return put_slowly(call, to, from, size, pe, when);
  if (size >= shortest_timed_put && pe != space.pe)
    return put_long(target, bytes_at(from), static_cast<Bytes>(size), pe);
  copy_bytes(target.address, from, size);
  announce(*target.alarm, pe);
}

void get(Call call, void* to, const void* from, std::size_t size, int pe, Return when) {
  const Mapped source = find_mapped(from, size, pe);
  if (!source || to == nullptr) return get_slowly(call, to, from, size, pe, when);
  copy_bytes(to, source.address, size);
}

template <class Word>
void put_word(Call call, void* to, Word word, int pe) {
  const Mapped target = find_mapped(to, sizeof word, pe);
  if (!target) return put_word_slowly(call, to, word, pe);
  __atomic_store_n(reinterpret_cast<Word*>(target.address), word, __ATOMIC_RELAXED);
  announce(*target.alarm, pe);
}

template <class Word>
Word get_word(Call call, const void* from, int pe) {
  const Mapped source = find_mapped(from, sizeof(Word), pe);
  if (!source || space.crowded) return get_word_slowly<Word>(call, from, pe);
  return __atomic_load_n(reinterpret_cast<const Word*>(source.address), __ATOMIC_ACQUIRE);
}

template void put_word(Call, void*, std::uint8_t, int);
template void put_word(Call, void*, std::uint16_t, int);
template void put_word(Call, void*, std::uint32_t, int);
template void put_word(Call, void*, std::uint64_t, int);
template std::uint8_t get_word(Call, const void*, int);
template std::uint16_t get_word(Call, const void*, int);
template std::uint32_t get_word(Call, const void*, int);
template std::uint64_t get_word(Call, const void*, int);

void put_strided(Call call, void* to, const void* from, const Strided& shape, int pe) {
  if (shape.count == 0) return;
  Elements there(call, shape, shape.to_stride);
  Elements here(call, shape, shape.from_stride);
  const std::byte* const source = &given(call, bytes_at(from), "source");
  if (const Mapped target = find_mapped(to, there.span(), pe)) {
    copy_strided(target.address, source, shape);
    return announce(*target.alarm, pe);
  }
  put_by_plugin(call, here.at(source), locate(call, to, there.span(), pe), there.at(nullptr), pe, Return::when_done);
}

void get_strided(Call call, void* to, const void* from, const Strided& shape, int pe) {
  if (shape.count == 0) return;
  Elements here(call, shape, shape.to_stride);
  Elements there(call, shape, shape.from_stride);
  std::byte* const into = &given(call, bytes_at(to), "dest");
  if (const Mapped source = find_mapped(from, there.span(), pe)) return copy_strided(into, source.address, shape);
  if (is_constant_on(from, there.span(), pe)) return copy_strided(into, bytes_at(from), shape);
  get_by_plugin(call, here.at(into), locate(call, from, there.span(), pe), there.at(nullptr), pe, Return::when_done);
}

void put_with_signal(Call call, void* to, const void* from, std::size_t size, int pe, const Signal& signal) {
  if (signal.operation != SHMEM_SIGNAL_SET && signal.operation != SHMEM_SIGNAL_ADD) {
    refuse(call, "sig_op is {}, but must be SHMEM_SIGNAL_SET or SHMEM_SIGNAL_ADD", signal.operation);
  }
  put(call, to, from, size, pe, Return::at_once);
  // A store needs none: the signal's own is a release.
  if (!find_mapped(to, size, pe)) fence(call);
  apply(call, signal.address, pe, signal.operation == SHMEM_SIGNAL_SET ? Effect::replace : Effect::add, signal.value);
  if (signal.when == Return::at_once || !space.used.load(std::memory_order_relaxed)) return;
  // The signal is awaited, so it leaves now.
  for (const void* address : {static_cast<void*>(signal.address), to}) {
    const Region* region = find_place(address, 1).region;
    if (region != nullptr && region->routes[pe].base == nullptr) finish_locally(call, *region->window, pe);
  }
}

// It only counts: the next write to each PE has the plugin keep the order. But a store would pass any request.
void fence(Call call) {
  std::atomic_thread_fence(std::memory_order_release);
  if (!space.used.load(std::memory_order_relaxed)) return;
  if (space.has_two_ways) return finish_requests(call);
  ++space.fences;
}

void quiet(Call call) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (space.used.load(std::memory_order_relaxed)) finish_requests(call);
}

}  // namespace weft::shmem

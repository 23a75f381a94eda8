// Atomics. On mapped memory one is the processor's instruction, which is also what the plugin serves a request with.
#include "kernel/api/shmem/image.hpp"
#include "kernel/api/shmem/space.hpp"

namespace weft::shmem {
namespace {

using Calls = weft_onesided_calls;

MPI_Op operation_for(Effect effect) {
  switch (effect) {
    case Effect::read: return MPI_NO_OP;
    case Effect::replace: return MPI_REPLACE;
    case Effect::add: return MPI_SUM;
    case Effect::bit_and: return MPI_BAND;
    case Effect::bit_or: return MPI_BOR;
    default: return MPI_BXOR;
  }
}

template <class Word>
bool is_aligned(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % sizeof(Word) == 0;
}

template <class Word>
[[gnu::always_inline]] inline Mapped find_word(const void* address, int pe) {
  return is_aligned<Word>(address) ? find_mapped(address, sizeof(Word), pe) : Mapped{};
}

template <class Word>
std::atomic_ref<Word> word_at(const Mapped& mapped) {
  return std::atomic_ref(*reinterpret_cast<Word*>(mapped.address));
}

// For any effect but a read.
template <class Word>
[[gnu::always_inline]] inline Word change(std::atomic_ref<Word> word, Effect effect, Word operand, Word expected) {
  if (effect == Effect::add) return word.fetch_add(operand);
  if (effect == Effect::replace) return word.exchange(operand);
  if (effect == Effect::compare_and_swap) return word.compare_exchange_strong(expected, operand), expected;
  if (effect == Effect::bit_and) return word.fetch_and(operand);
  return effect == Effect::bit_or ? word.fetch_or(operand) : word.fetch_xor(operand);
}

// `former` may be null. The plugin copies the operands at once.
template <class Word>
[[gnu::noinline]] void request(Call call, void* former, const void* address, int pe, Effect effect, Word operand,
                               Word expected, Return when) {
  if (effect == Effect::read && is_constant(address, sizeof(Word))) {
    return get(call, former, address, sizeof(Word), pe, when);
  }
  const Place place = locate(call, address, sizeof(Word), pe);
  if (!is_aligned<Word>(address)) refuse(call, "the address {} is not aligned to {} bytes", address, sizeof(Word));
  Window& window = window_to_write(call, *place.region, pe);
  const auto offset = static_cast<Bytes>(place.offset);
  MPI_Datatype element = sizeof(Word) == sizeof(std::uint64_t) ? MPI_UINT64_T : MPI_UINT32_T;
  if (effect == Effect::compare_and_swap) {
    must(call, window.ask(&Calls::compare_and_swap, &operand, former, pe, offset, &expected, element));
  } else if (const weft_window_update update{&operand, former, 1, operation_for(effect), element};
             !window.try_at_once(&Calls::update_at_once, &update, pe, offset)) {
    const weft_buffer operands = to_plugin(Buffer(&operand, sizeof operand));
    const weft_buffer results = to_plugin(Buffer(former, sizeof operand));
    const weft_window_place target{pe, offset, to_plugin(Buffer(nullptr, sizeof operand))};
    must(call, window.ask(&Calls::accumulate, effect != Effect::read ? &operands : nullptr,
                          former != nullptr ? &results : nullptr, &target, update.operation, element, nullptr));
  }
  if (when == Return::when_done) finish_locally(call, window, pe);
}

template <class Word>
[[gnu::noinline]] Word fetch_by_request(Call call, const void* address, int pe, Effect effect, Word operand,
                                        Word expected) {
  Word former = 0;
  request(call, &former, address, pe, effect, operand, expected, Return::when_done);
  return former;
}

}  // namespace

template <class Word>
void apply(Call call, void* address, int pe, Effect effect, Word operand) {
  const Mapped target = find_word<Word>(address, pe);
  if (!target) return request<Word>(call, nullptr, address, pe, effect, operand, 0, Return::at_once);
  if (effect == Effect::replace) {
    word_at<Word>(target).store(operand, std::memory_order_release);
  } else {
    change<Word>(word_at<Word>(target), effect, operand, 0);
  }
  announce(*target.alarm, pe);
}

template <class Word>
Word fetch(Call call, const void* address, int pe, Effect effect, Word operand, Word expected) {
  const Mapped target = find_word<Word>(address, pe);
  if (!target) return fetch_by_request(call, address, pe, effect, operand, expected);
  const bool reads = effect == Effect::read;
  const Word former = reads ? word_at<Word>(target).load() : change(word_at<Word>(target), effect, operand, expected);
  if (reads || (effect == Effect::compare_and_swap && former != expected)) {
    if (space.crowded) yield_now_and_then();
  } else {
    announce(*target.alarm, pe);
  }
  return former;
}

template <class Word>
void fetch_later(Call call, void* former, const void* address, int pe, Effect effect, Word operand, Word expected) {
  auto* const result = &given(call, static_cast<std::byte*>(former), "fetch");
  if (!find_word<Word>(address, pe))
    return request(call, result, address, pe, effect, operand, expected, Return::at_once);
  const Word value = fetch(call, address, pe, effect, operand, expected);
  std::memcpy(result, &value, sizeof value);
}

template void apply(Call, void*, int, Effect, std::uint32_t);
template void apply(Call, void*, int, Effect, std::uint64_t);
template std::uint32_t fetch(Call, const void*, int, Effect, std::uint32_t, std::uint32_t);
template std::uint64_t fetch(Call, const void*, int, Effect, std::uint64_t, std::uint64_t);
template void fetch_later(Call, void*, const void*, int, Effect, std::uint32_t, std::uint32_t);
template void fetch_later(Call, void*, const void*, int, Effect, std::uint64_t, std::uint64_t);

}  // namespace weft::shmem

// Accumulation is a predefined operation on a predefined type, resolved once for the process.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>

#include "ipc/clock.hpp"
#include "ipc/prefetch.hpp"
#include "plugins/onesided/services.hpp"

namespace weft::onesided {

// The low bytes of the standard's handles, which is how they travel. Compare-and-swap has that of MPI_OP_NULL.
struct AccumulationName {
  std::uint8_t operation;
  std::uint8_t element;
};

inline AccumulationName name_of(MPI_Op operation, MPI_Datatype element) {
  return {static_cast<std::uint8_t>(number_of(operation)), static_cast<std::uint8_t>(number_of(element))};
}

struct Accumulation {
  enum class Effect : std::uint8_t { read, replace, compare_and_swap, add_integer, add_double, combine };

  // That of a compare-and-swap is the new value and then the expected one.
  Bytes operand_size(Bytes length) const {
    return effect == Effect::read ? 0 : effect == Effect::compare_and_swap ? 2 * length : length;
  }

  // With plain loads and stores. `former` may be null.
  void apply(std::byte* target, const std::byte* operand, std::byte* former, Bytes length) const;

  // Whether the processor can change an element at this address atomically, and that change.
  bool is_word(const std::byte* target) const { return is_word_sized && (number_of(target) & (width - 1)) == 0; }
  [[gnu::always_inline]] void apply_to_word(std::byte* target, const std::byte* operand, std::byte* former) const {
    if (width == sizeof(std::uint64_t)) return apply_to<std::uint64_t>(target, operand, former);
    if (width == sizeof(std::uint32_t)) return apply_to<std::uint32_t>(target, operand, former);
    apply_to_short_word(target, operand, former);
  }

  weft_combine* combine;
  Bytes width;  // of a packed element
  AccumulationName name;
  Effect effect;
  bool is_word_sized;
  bool is_integer;
  bool has_gaps;  // within an element or after it, as most pairs have

 private:
  // In pauses: a few line transfers at first.
  static constexpr int shortest_backoff = 32;
  static constexpr int longest_backoff = 256;

  void apply_to_short_word(std::byte* target, const std::byte* operand, std::byte* former) const;

  template <class Word>
  static Word load(const std::byte* from) {
    Word word;
    std::memcpy(&word, from, sizeof word);
    return word;
  }

  template <class Word>
  [[gnu::always_inline]] Word combined(Word before, const std::byte* operand) const {
    if constexpr (sizeof(Word) == sizeof(double)) {
      if (effect == Effect::add_double)
        return std::bit_cast<Word>(load<double>(operand) + std::bit_cast<double>(before));
    }
    Word after = before;
    combine(&after, operand, &after, sizeof after);
    return after;
  }

  template <class Word>
  [[gnu::always_inline]] void apply_to(std::byte* target, const std::byte* operand, std::byte* former) const {
    const std::atomic_ref<Word> word(*reinterpret_cast<Word*>(target));
    Word before;
    if (effect >= Effect::add_double) {
      // Otherwise a contended line would come twice: once to be read, and once to be written.
      ipc::prefetch_to_write(target);
      before = word.load(std::memory_order_relaxed);
      for (int pauses = shortest_backoff; !word.compare_exchange_strong(before, combined(before, operand));) {
        // Standing back lets the winner go on with the line in its cache, so that both finish sooner.
        for (int pause = 0; pause < pauses; ++pause) ipc::relax();
        pauses = std::min(2 * pauses, longest_backoff);
        ipc::prefetch_to_write(target);
        before = word.load(std::memory_order_relaxed);
      }
    } else if (effect == Effect::add_integer) {
      before = word.fetch_add(load<Word>(operand));
    } else if (effect == Effect::compare_and_swap) {
      before = load<Word>(operand + sizeof(Word));
      word.compare_exchange_strong(before, load<Word>(operand));
    } else {
      before = effect == Effect::read ? word.load() : word.exchange(load<Word>(operand));
    }
    if (former != nullptr) std::memcpy(former, &before, sizeof before);
  }
};

// The standard's handles of operations differ in their low five bits, and those of datatypes in their low eight.
constexpr int operation_count = 32;
constexpr int element_count = 256;
using AccumulationTable = std::array<std::array<std::atomic<const Accumulation*>, operation_count>, element_count>;
extern constinit AccumulationTable accumulations;

[[gnu::cold]] const Accumulation* resolve_accumulation(AccumulationName name);

// Null until it has been found once.
inline const Accumulation* known_accumulation(AccumulationName name) {
  return accumulations[name.element][name.operation % operation_count].load(std::memory_order_acquire);
}

// The same for any values of the handles.
inline const Accumulation* known_accumulation(MPI_Op operation, MPI_Datatype element) {
  const bool predefined = (number_of(operation) & -operation_count) == number_of(MPI_OP_NULL) &&
                          (number_of(element) & -element_count) == number_of(MPI_DATATYPE_NULL);
  return predefined ? known_accumulation(name_of(operation, element)) : nullptr;
}

// Null, as a failure of class MPI_ERR_OP, if the operation is not defined on the type.
inline const Accumulation* find_accumulation(AccumulationName name) {
  const Accumulation* known = known_accumulation(name);
  return known != nullptr ? known : resolve_accumulation(name);
}

}  // namespace weft::onesided

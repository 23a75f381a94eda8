// Domain makes the accumulates on a rank's memory atomic among each other, whichever process of its node does them.
//
// One aligned word is changed with a processor atomic, and anything else with vector code behind a gate. The memory is
// dealt in stripes to a few gates, each of which names its holder. A process says in its own seat which gate's word it
// is about to change, and then looks at that gate. A holder takes the gate, and then waits for those who have said so.
// So the words of one target cost no more line transfers than their atomics do.
#pragma once

#include "plugins/onesided/accumulation.hpp"
#include "plugins/onesided/board.hpp"

namespace weft::onesided {

// The elements of an operation at a rank of this node.
struct Site {
  weft_buffer elements;    // whose address is an offset in the window
  Bytes base;              // where the window begins
  int seat;                // of the target
  const weft_peer* owner;  // null if `base` is in this process; else the one in whose private memory it is
};

class Domain {
 public:
  // What is staged on the stack at a time. It stays in the first cache.
  static constexpr Bytes staging_size = 8 << 10;

  explicit Domain(const Board& board) : board_(board) {}

  // One element without gaps, at `base + offset` in this process. `former` may be null.
  [[gnu::always_inline]] void update(int seat, Bytes base, Bytes offset, const Accumulation& how,
                                     const std::byte* operand, std::byte* former) const {
    std::byte* target = address_at(base + offset);
    const int stripe = stripe_of(offset);
    std::atomic<std::uint32_t>& updating = board_.own().updating;
    // Another thread may be using it.
    std::uint32_t idle = 0;
    if (how.is_word(target) && updating.compare_exchange_strong(idle, 1 + seat * Seat::stripes + stripe)) [[likely]] {
      const bool open = board_.seat(seat).gates[stripe].load() == has_words;
      if (open) how.apply_to_word(target, operand, former);
      updating.store(0, std::memory_order_release);
      if (open) return;
    }
    update_behind_gate(seat, stripe, target, how, operand, former);
  }

  // The same for several in a row.
  void accumulate_run(int seat, Bytes base, Bytes offset, Bytes length, const Accumulation& how,
                      const std::byte* operand, std::byte* former) const;

  // The packed bytes from `at`, which `operand` and `former` begin with. For private memory they are one run of at most
  // staging_size, and the answer is false, with nothing changed, if the system forbids the copies.
  bool accumulate(const Site& site, Bytes at, Bytes length, const Accumulation& how, const std::byte* operand,
                  std::byte* former) const;

 private:
  class Passage;

  // Long enough to hide the gate's cost; short enough that patches of one array seldom meet.
  static constexpr Bytes stripe_size = 32 << 10;
  // A gate keeps this from the first word that is changed in its stripes. Until then a holder need wait for nobody.
  static constexpr std::uint32_t has_words = 1U << 31;

  // An element belongs to the stripe of its first byte.
  static int stripe_of(Bytes offset) {
    return static_cast<int>(static_cast<std::uint64_t>(offset) / stripe_size % Seat::stripes);
  }
  static unsigned stripes_of(Span span);
  void update_behind_gate(int seat, int stripe, std::byte* target, const Accumulation& how, const std::byte* operand,
                          std::byte* former) const;
  bool accumulate_staged(const Site& site, Bytes at, Bytes length, const Accumulation& how, const std::byte* operand,
                         std::byte* former) const;

  const Board& board_;
};

// How many bytes of whole elements fit in `room`, or are left.
inline Bytes whole_elements(Bytes left, Bytes room, Bytes width) { return left <= room ? left : room / width * width; }

}  // namespace weft::onesided

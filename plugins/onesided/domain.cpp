#include "plugins/onesided/domain.hpp"

#include <sched.h>

#include <algorithm>
#include <bit>

#include "ipc/clock.hpp"

namespace weft::onesided {
namespace {

// The other side waits for nothing, so it takes longer than this only if it has lost its core.
constexpr int longest_spin = 256;

// After so many more turns of the others, it may have lost its life.
constexpr int yields_per_inquest = 64;

// The thread may hold the very lock that the news of a failure needs, so `inquire` must find out for itself.
template <class Done, class Inquire>
[[gnu::always_inline]] inline void spin_until(Done done, Inquire inquire) {
  for (int spins = 0; !done(); ++spins) {
    if (spins < longest_spin) {
      ipc::relax();
    } else if (spins < longest_spin + yields_per_inquest) {
      sched_yield();
    } else {
      inquire();
      spins = longest_spin;
    }
  }
}

const std::byte* after(const std::byte* bytes, Bytes distance) { return bytes != nullptr ? bytes + distance : nullptr; }
std::byte* after(std::byte* bytes, Bytes distance) { return bytes != nullptr ? bytes + distance : nullptr; }

}  // namespace

// Holds some gates of one seat. All take them in one order.
class Domain::Passage {
 public:
  [[gnu::always_inline]] Passage(const Board& board, int seat, unsigned stripes, std::uint32_t mark = 0)
      : target_(board.seat(seat)), stripes_(stripes) {
    std::uint32_t marks = 0;
    for (unsigned left = stripes; left != 0; left &= left - 1) {
      std::atomic<std::uint32_t>& gate = target_.gates[std::countr_zero(left)];
      std::uint32_t seen = 0;
      spin_until(
          [&] {
            seen = gate.load(std::memory_order_relaxed);
            return (seen & ~has_words) == 0 && gate.compare_exchange_weak(seen, seen | mark | (1 + board.own_seat()));
          },
          [&] { reclaim(board, gate); });
      marks |= seen;
    }
    if (marks != 0) await_words(board, seat);
  }
  Passage(const Passage&) = delete;

  ~Passage() {
    for (unsigned left = stripes_; left != 0; left &= left - 1) {
      std::atomic<std::uint32_t>& gate = target_.gates[std::countr_zero(left)];
      gate.store(gate.load(std::memory_order_relaxed) & has_words, std::memory_order_release);
    }
  }

 private:
  [[gnu::cold, gnu::noinline]] static void reclaim(const Board& board, std::atomic<std::uint32_t>& gate) {
    std::uint32_t seen = gate.load();
    const auto holder = static_cast<int>(seen & ~has_words);
    if (holder != 0 && board.has_died(holder - 1)) gate.compare_exchange_strong(seen, seen & has_words);
  }

  [[gnu::noinline]] void await_words(const Board& board, int seat) const {
    for (int other = 0; other < board.seats(); ++other) {
      spin_until(
          [&] {
            const std::uint32_t stripe = board.seat(other).updating.load() - 1 - seat * Seat::stripes;
            return stripe >= Seat::stripes || (stripes_ >> stripe & 1) == 0;
          },
          [&] {
            if (board.has_died(other)) board.seat(other).updating = 0;
          });
    }
  }

  Seat& target_;
  unsigned stripes_;
};

unsigned Domain::stripes_of(Span span) {
  constexpr unsigned all = (1U << Seat::stripes) - 1;
  const Bytes count = (span.first % stripe_size + span.length - 1) / stripe_size + 1;
  if (count >= Seat::stripes) return all;
  const unsigned run = ((1U << count) - 1) << stripe_of(span.first);
  return (run | run >> Seat::stripes) & all;
}

void Domain::update_behind_gate(int seat, int stripe, std::byte* target, const Accumulation& how,
                                const std::byte* operand, std::byte* former) const {
  const bool word = how.is_word(target);
  const Passage passage(board_, seat, 1U << stripe, word ? has_words : 0);
  // A program may watch the word with plain loads.
  if (word) return how.apply_to_word(target, operand, former);
  how.apply(target, operand, former, how.width);
}

bool Domain::accumulate(const Site& site, Bytes at, Bytes length, const Accumulation& how, const std::byte* operand,
                        std::byte* former) const {
  if (site.owner != nullptr || !is_plain(site.elements))
    return accumulate_staged(site, at, length, how, operand, former);
  const Bytes first = number_of(site.elements.address) + at;
  if (length == how.width) {
    update(site.seat, site.base, first, how, operand, former);
  } else {
    accumulate_run(site.seat, site.base, first, length, how, operand, former);
  }
  return true;
}

void Domain::accumulate_run(int seat, Bytes base, Bytes offset, Bytes length, const Accumulation& how,
                            const std::byte* operand, std::byte* former) const {
  for (Bytes done = 0, part = 0; done < length; done += part, offset += part) {
    const Bytes to_next_stripe = stripe_size - (offset & (stripe_size - 1));
    part = length - done <= to_next_stripe ? length - done : round_up(to_next_stripe, how.width);
    const Passage passage(board_, seat, 1U << stripe_of(offset));
    how.apply(address_at(base + offset), after(operand, done), after(former, done), part);
  }
}

bool Domain::accumulate_staged(const Site& site, Bytes at, Bytes length, const Accumulation& how,
                               const std::byte* operand, std::byte* former) const {
  const unsigned stripes = stripes_of(span_of(site.elements));
  const weft_buffer elements = moved_by(site.elements, site.base);
  const bool changes = how.effect != Accumulation::Effect::read;
  const bool reads = how.effect != Accumulation::Effect::replace || former != nullptr;
  alignas(ipc::cache_line) std::array<std::byte, staging_size> staging;
  if (site.owner != nullptr) {
    const std::uint64_t address = number_of(elements.address) + at;
    const Passage passage(board_, site.seat, stripes);
    if (reads && services.sharing->read(*site.owner, staging.data(), address, length) != 0) return false;
    how.apply(staging.data(), operand, former, length);
    return !changes || services.sharing->write(*site.owner, address, staging.data(), length) == 0;
  }
  for (Bytes done = 0, part = 0; done < length; done += part) {
    part = whole_elements(length - done, staging_size, how.width);
    const Passage passage(board_, site.seat, stripes);
    if (reads) pack(elements, at + done, staging.data(), part);
    how.apply(staging.data(), after(operand, done), after(former, done), part);
    if (changes) unpack(elements, at + done, staging.data(), part);
  }
  return true;
}

}  // namespace weft::onesided

#include "ipc/inbox.hpp"

namespace weft::ipc {

Cell Inbox::claim(std::uint32_t length, std::uint32_t writer) {
  while (true) {
    const std::uint64_t ticket = tail_.load(std::memory_order_acquire);
    if (ticket >= consumed_.load(std::memory_order_acquire) + slot_count) return {};
    const auto laps = static_cast<std::uint32_t>(ticket / slot_count);
    std::atomic<Claim>& claim = claims_[ticket % slot_count];
    Claim seen = claim.load(std::memory_order_relaxed);
    const bool won = seen.laps == laps && claim.compare_exchange_strong(seen, {laps + 1, writer});
    // The losers move the hint too, so a writer that stops here holds up no other.
    std::uint64_t expected = ticket;
    tail_.compare_exchange_strong(expected, ticket + 1);
    if (won) return cell(ticket, Heading(ticket + 1, length));
  }
}

void Inbox::disown(std::uint32_t writer, std::uint8_t label) {
  const std::uint64_t first = consumed_.load(std::memory_order_relaxed);
  for (std::uint64_t ticket = first; ticket < first + slot_count; ++ticket) {
    const Claim claim = claims_[ticket % slot_count].load(std::memory_order_relaxed);
    const bool is_claimed = claim.laps == static_cast<std::uint32_t>(ticket / slot_count + 1);
    if (is_claimed && claim.writer == writer) cell(ticket, Heading(ticket + 1, 0)).publish(label);
  }
}

}  // namespace weft::ipc

// The other atomic domain of a window, for a user who has chosen it: sums, swaps and compare-and-swaps of aligned
// integers are the network's, also from the target's own node, since a card's atomics exclude no processor's.
//
// It ends with the transport under which the window was made. A swap holds these atomics back and drains them on all
// ranks before any goes on, so once one rank sees the change, none has one under way.
#include <cstring>

#include "plugins/onesided/window.hpp"

namespace weft::onesided {
namespace {

using Effect = Accumulation::Effect;

std::uint64_t value_of(const std::byte* bytes, Bytes width) {
  std::uint32_t narrow = 0;
  std::uint64_t wide = 0;
  std::memcpy(width == sizeof narrow ? static_cast<void*>(&narrow) : &wide, bytes, width);
  return wide | narrow;
}

// Waits until earlier requests have taken effect, and the epoch has begun at the target.
void catch_up(Window& window, int rank) {
  Goal goal{};
  {
    const Guard guard(window.station.team);
    Conversation& target = window.exchange.with(rank);
    lock_if_due(window, target);
    target.caller.confirm();
    if (Description known{}; window.station.board.directory().read(rank, known) == 0 && !target.neighbour) {
      target.outbox.add({Kind::describe});
    }
    window.exchange.send(target);
    goal = {&target, target.caller.ticket()};
  }
  wait_until(window.station.team, [&] { return window.exchange.reached(goal); });
}

// Gives a weft_access_state. Each ends before the next begins, which keeps them in order.
int apply(Window& window, int rank, Bytes offset, const Accumulation& how, const std::byte* operand,
          std::byte* former) {
  weft_access access{WEFT_ACCESS_NEW, WEFT_ACCESS_ADD, offset, former, how.width, value_of(operand, how.width)};
  if (how.effect == Effect::replace) access.kind = WEFT_ACCESS_SWAP;
  if (how.effect == Effect::compare_and_swap) {
    access.kind = WEFT_ACCESS_COMPARE_AND_SWAP;
    access.expected = value_of(operand + how.width, how.width);
  }
  const Station& station = window.station;
  wait_until(station.team, [&] {
    if (Description known{}; access.state == WEFT_ACCESS_NEW && station.board.directory().read(rank, known) != 0) {
      if (known.key.offer != window.atomics_offer) {
        access.state = WEFT_ACCESS_STALE;
      } else {
        services.remote->start(station.exposure, rank, &known.key, &access);
      }
    }
    return access.state >= WEFT_ACCESS_DONE;
  });
  return access.state;
}

Bytes offset_of_element(const weft_buffer& elements, Bytes at, Bytes width) {
  weft_block block{at};
  if (elements.layout != nullptr) services.datatypes->list_blocks(elements.layout, at, width, &block, 1);
  return number_of(elements.address) + block.offset;
}

}  // namespace

bool suits_network(const Accumulation& how) {
  return how.is_integer && how.is_word_sized && how.width >= Bytes{sizeof(std::uint32_t)} &&
         (how.effect == Effect::add_integer || how.effect == Effect::replace || how.effect == Effect::compare_and_swap);
}

int perform_by_network(Window& window, const Target& target, int rank, const Access& access) {
  const Accumulation& how = *access.how;
  catch_up(window, rank);
  for (Bytes at = 0; at < access.length; at += how.width) {
    alignas(std::uint64_t) std::array<std::byte, 2 * sizeof(std::uint64_t)> operand;
    alignas(std::uint64_t) std::array<std::byte, sizeof(std::uint64_t)> former;
    services.datatypes->pack(access.operand, at, operand.data(), how.operand_size(how.width));
    const Bytes offset = offset_of_element(access.elements, at, how.width);
    const int state =
        offset % how.width == 0 ? apply(window, rank, offset, how, operand.data(), former.data()) : WEFT_ACCESS_STALE;
    if (state == WEFT_ACCESS_LOST) {
      return fail(MPI_ERR_OTHER,
                  "the link to rank %d broke during a network atomic, which may or may not have taken effect", rank);
    }
    if (state == WEFT_ACCESS_STALE) {
      if (offset % how.width == 0) window.has_network_atomics = false;
      const weft_buffer given = plain_buffer(operand.data(), how.operand_size(how.width));
      const weft_buffer wanted = plain_buffer(former.data(), how.width);
      WEFT_CHECK(route(window, target, rank,
                       {Kind::fetch, &given, &wanted, &how, how.width, plain_buffer(address_at(offset), how.width)},
                       nullptr));
      catch_up(window, rank);
    }
    if (access.result != nullptr) services.datatypes->unpack(access.result, at, former.data(), how.width);
  }
  return MPI_SUCCESS;
}

}  // namespace weft::onesided

// Chooses the way of each operation: loads and stores, copies between processes, remote memory, or requests.
#include <algorithm>
#include <cinttypes>
#include <utility>

#include "ipc/string_move.hpp"
#include "plugins/onesided/sweep.hpp"
#include "plugins/onesided/window.hpp"

namespace weft::onesided {
namespace {

// Beyond this the data of a put or a get goes as a message of its own, which needs fewer copies.
constexpr Bytes longest_in_records = 4 * longest_part;
// A longer put takes so long that one more frame does not show, and that it should move while the program computes.
constexpr Bytes longest_held = 128 << 10;
// From this size both neighbours copy a part, if the target is in MPI.
constexpr Bytes shortest_shared_copy = 512 << 10;
// From this size a message would wait for its target too.
constexpr Bytes worth_a_round_trip = 128 << 10;

std::byte* bytes_of(const weft_buffer* buffer) {
  return buffer != nullptr ? static_cast<std::byte*>(buffer->address) : nullptr;
}

// For an operand or a result that is not one run.
void accumulate_in_stages(const Domain& domain, const Site& site, const Access& access) {
  std::array<std::byte, Domain::staging_size> operand;
  std::array<std::byte, Domain::staging_size> former;
  for (Bytes at = 0, length = 0; at < access.length; at += length) {
    length = whole_elements(access.length - at, Domain::staging_size, access.how->width);
    if (access.operand != nullptr) pack(*access.operand, at, operand.data(), access.how->operand_size(length));
    domain.accumulate(site, at, length, *access.how, operand.data(),
                      access.result != nullptr ? former.data() : nullptr);
    if (access.result != nullptr) unpack(*access.result, at, former.data(), length);
  }
}

void perform_in_memory(const Domain& domain, const Site& site, const Access& access) {
  if (access.how == nullptr) {
    const weft_buffer elements = moved_by(site.elements, site.base);
    const bool puts = access.kind == Kind::put;
    const weft_buffer* const to = puts ? &elements : access.result;
    const weft_buffer* const from = puts ? access.operand : &elements;
    if (is_plain(*to) && is_plain(*from)) return copy_mapped(bytes_of(to), bytes_of(from), access.length);
    services.datatypes->copy(to, 0, from, 0, access.length);
  } else if ((access.operand == nullptr || is_plain(*access.operand)) &&
             (access.result == nullptr || is_plain(*access.result))) {
    domain.accumulate(site, 0, access.length, *access.how, bytes_of(access.operand), bytes_of(access.result));
  } else {
    accumulate_in_stages(domain, site, access);
  }
}

bool perform_by_copies(const Domain& domain, const Site& site, const Access& access) {
  if (access.how != nullptr) {
    return domain.accumulate(site, 0, access.length, *access.how, bytes_of(access.operand), bytes_of(access.result));
  }
  const std::uint64_t address = site.base + number_of(site.elements.address);
  void* local = access.local().address;
  return (access.kind == Kind::put ? services.sharing->write(*site.owner, address, local, access.length)
                                   : services.sharing->read(*site.owner, local, address, access.length)) == 0;
}

// Carries out one access to a target that is not known to be mapped.
class Router {
 public:
  Router(Window& window, const Target& target, int rank, const Access& access)
      : window_(window),
        exchange_(window.exchange),
        team_(window.station.team),
        access_(access),
        rank_(rank),
        site_{access.elements, target.base, target.seat, nullptr} {}

  int run(MPI_Request* request) {
    {
      const Guard guard(team_);
      conversation_ = &exchange_.with(rank_);
      way_ = conversation_->neighbour ? choose_way() : Way::requests;
      if (way_ == Way::requests) begin_requests(request != nullptr);
    }
    if (way_ != Way::requests) {
      const bool helped = way_ == Way::by_pong && hears_pong();
      if (!helped && perform_here()) return MPI_SUCCESS;
      const Guard guard(team_);
      conversation_->copies_refused |= !helped;
      if (helped) conversation_->attention.trust();
      begin_requests(request != nullptr);
    }
    while (done_ < access_.length) {
      wait_until(team_, [&] { return !conversation_->caller.congested(); });
      const Guard guard(team_);
      request_parts(request != nullptr);
    }
    if (request == nullptr || !uses_buffers_) return MPI_SUCCESS;
    return exchange_.make_request({conversation_, ticket_}, request);
  }

 private:
  enum class Way : std::uint8_t {
    memory,
    copies,
    copies_and_poll,  // to take in the answer to a ping
    by_pong,          // requests if the target answers the ping at once, and else copies
    requests,
  };

  Way choose_way() {
    Conversation& conversation = *conversation_;
    // Accumulates keep their order.
    if (access_.how != nullptr && !conversation.caller.settled()) return Way::requests;
    if (window_.station.dynamic) {
      RegionFinder& regions = conversation.regions;
      if (!regions.find(window_.station.board, site_.seat, span_of(access_.elements))) return Way::requests;
      if (regions.mapped()) {
        site_.base = regions.shift();
        return Way::memory;
      }
    }
    if (conversation.copies_refused || !access_.is_one_run()) return Way::requests;
    if (window_.station.board.seat(site_.seat).on_device) return Way::requests;
    const bool passive = exchange_.passive();
    if (access_.how == nullptr && access_.length >= shortest_shared_copy) {
      return !passive ? Way::requests : ping() ? Way::by_pong : Way::copies_and_poll;
    }
    // The target must come to MPI anyway, and two such moves take half as long as the system's one copy.
    if (!passive && access_.kind == Kind::put && ipc::string_move_is_best()) return Way::requests;
    if (access_.how == nullptr && access_.length >= services.copy_threshold) return Way::copies;
    const bool fits = access_.how == nullptr || (access_.length <= Domain::staging_size && !window_.station.bare_words);
    const bool copies = passive && fits && conversation.attention.prefers_copy();
    conversation.attention.count();
    if (!copies) return Way::requests;
    exchange_.touch(conversation);
    ping();
    return Way::copies_and_poll;
  }

  // Unless the latest is still unanswered.
  bool ping() {
    if (!conversation_->attention.take_ping()) return false;
    conversation_->outbox.add({Kind::ping});
    exchange_.send(*conversation_);
    return true;
  }

  bool hears_pong() {
    const Attention& attention = conversation_->attention;
    bool heard = false;
    wait_until(team_, [&] { return (heard = !attention.awaits_pong()) || attention.pong_is_late(); });
    return heard;
  }

  bool perform_here() {
    window_.await_fence_of(site_.seat);
    if (way_ == Way::memory) {
      perform_in_memory(window_.station.domain, site_, access_);
      return true;
    }
    const bool copied = perform_by_copies(window_.station.domain,
                                          {site_.elements, site_.base, site_.seat, &conversation_->name}, access_);
    if (way_ == Way::copies_and_poll) services.teams->poll(&team_);
    return copied;
  }

  void begin_requests(bool awaited) {
    Conversation& conversation = *conversation_;
    lock_if_due(window_, conversation);
    const bool bypasses = may_bypass();
    if (!bypasses && (access_.how != nullptr || access_.length <= longest_in_records)) return request_parts(awaited);
    const bool puts_afar = !conversation.neighbour && access_.kind == Kind::put && is_plain(*access_.operand);
    const bool holds = !bypasses && puts_afar && !awaited && access_.length <= longest_held;
    if (bypasses) {
      conversation.caller.bypass(access_);
    } else if (holds) {
      conversation.caller.hold_long_put(access_);
    } else if (puts_afar && awaited && conversation.caller.settled()) {
      // A put that comes alone would otherwise take one round trip to free its buffer, and one more to be flushed.
      conversation.caller.request_confirmed_put(access_);
    } else {
      conversation.caller.request_long(access_);
    }
    exchange_.touch(conversation);
    holds ? exchange_.send_soon(conversation) : exchange_.send(conversation);
    done_ = access_.length;
    uses_buffers_ = true;
    ticket_ = {.moves = conversation.caller.ticket().moves};
  }

  // Goes on until all is requested or the caller is congested.
  void request_parts(bool awaited) {
    Conversation& conversation = *conversation_;
    Caller& caller = conversation.caller;
    while (done_ < access_.length && !caller.congested()) done_ += caller.request_part(access_, done_);
    if (done_ < access_.length) caller.ask_if_due();
    exchange_.touch(conversation);
    uses_buffers_ = access_.result != nullptr;
    ticket_ = caller.ticket();
    // The program may compute until it waits.
    if (awaited && uses_buffers_) return exchange_.send(conversation);
    exchange_.send_soon(conversation);
  }

  // Asks for the target's key if that is all that is missing.
  bool may_bypass() {
    const Station& station = window_.station;
    Conversation& conversation = *conversation_;
    if (access_.length < services.remote_memory_threshold || access_.how != nullptr || station.exposure == nullptr ||
        conversation.neighbour || !access_.is_one_run()) {
      return false;
    }
    const std::uint64_t offer = services.remote->offer(station.exposure);
    if (offer == 0) return false;
    if (Description known{}; station.board.directory().read(rank_, known) != 0 && known.key.offer == offer) {
      return conversation.caller.cleared() || access_.length >= worth_a_round_trip;
    }
    if (std::exchange(conversation.key_asked_in, offer) != offer) conversation.outbox.add({Kind::describe});
    return false;
  }

  Window& window_;
  Exchange& exchange_;
  weft_team& team_;
  const Access& access_;
  int rank_;
  Site site_;
  Conversation* conversation_ = nullptr;
  Way way_ = Way::requests;
  bool uses_buffers_ = false;
  Bytes done_ = 0;
  Caller::Ticket ticket_;
};

[[gnu::cold]] int refuse_range(const Window& window, int rank, Bytes displacement, Span span, Extent extent) {
  if (window.station.dynamic) {
    return fail(MPI_ERR_RMA_RANGE, "target_disp is %" PRId64 ", which is no address of attached memory", displacement);
  }
  if (displacement < 0) return fail(MPI_ERR_DISP, "target_disp is %" PRId64 ", but must not be negative", displacement);
  return fail(MPI_ERR_RMA_RANGE,
              "the window of rank %d has %" PRId64 " bytes, but the operation covers %" PRId64 " from %" PRId64
              " bytes after displacement %" PRId64 " in units of %" PRId64,
              rank, extent.size, span.length, span.first, displacement, extent.unit);
}

}  // namespace

bool try_to_append(Window& window, int rank, const Accumulation* how, const std::byte* operand, Bytes offset,
                   Bytes size) {
  Exchange& exchange = window.exchange;
  Conversation* conversation = exchange.find(rank);
  const Bytes too_long = std::min({services.copy_threshold, services.remote_memory_threshold, longest_part});
  if (conversation == nullptr || size >= too_long) return false;
  const Guard guard(window.station.team);
  if (conversation->neighbour) {
    // Its memory may be mapped.
    if (window.station.dynamic) return false;
    if (exchange.passive() && conversation->attention.prefers_copy()) return false;
    conversation->attention.count();
  } else if (window.locks_all && !conversation->locked_with_all) {
    return false;
  }
  if (!conversation->caller.try_to_append(how, operand, offset, size)) return false;
  exchange.touch(*conversation);
  exchange.send_soon(*conversation);
  return true;
}

int perform(Window& window, int rank, Bytes displacement, Access access, MPI_Request* request) {
  const Target& target = window.target(rank);
  const Span span = span_of(access.elements);
  Bytes offset = 0;
  if (!target.extent.locate(displacement, span, offset)) {
    return refuse_range(window, rank, displacement, span, target.extent);
  }
  access.elements = moved_by(access.elements, offset);
  if (window.has_network_atomics && access.how != nullptr && suits_network(*access.how)) {
    return perform_by_network(window, target, rank, access);
  }
  return route(window, target, rank, access, request);
}

int route(Window& window, const Target& target, int rank, const Access& access, MPI_Request* request) {
  if (!target.mapped) return Router(window, target, rank, access).run(request);
  perform_in_memory(window.station.domain, {access.elements, target.base, target.seat, nullptr}, access);
  return MPI_SUCCESS;
}

}  // namespace weft::onesided

#include "plugins/onesided/exchange.hpp"

#include <utility>

namespace weft::onesided {
namespace {

bool has_work(const Conversation& conversation) {
  return !conversation.outbox.empty() || conversation.caller.has_moves() || conversation.server.needs_polls();
}

}  // namespace

// It may be reported after the window has been freed.
struct Exchange::Request : weft_task {
  Exchange& exchange;
  Goal goal;
  Fault fault = 0;

  static int advance_task(weft_task* task) {
    auto& request = *static_cast<Request*>(task);
    if (!request.exchange.reached(request.goal)) return WEFT_TASK_IDLE;
    if (request.exchange.fault_ != 0) request.fault = request.exchange.fault_.exchange(0);
    --request.exchange.requests_;
    return WEFT_TASK_DONE;
  }
  static int finish_task(weft_task* task, Bytes* /*bytes*/) { return report(static_cast<Request*>(task)->fault); }
  static void release_task(weft_task* task) { delete static_cast<Request*>(task); }
};

Exchange::Exchange(Station& station) : weft_listener{}, station_(station), conversations_(station.team.size) {
  arrived = [](weft_listener* listener, std::int32_t from, const void* bytes, Bytes size) {
    auto& exchange = *static_cast<Exchange*>(listener);
    unfailing([&] {
      Conversation& sender = exchange.with(from);
      // It may have left the fence already, and these requests come after those of its letter.
      exchange.collect_letter(sender);
      exchange.take_message(sender, {static_cast<const std::byte*>(bytes), size});
    });
  };
  advance = [](weft_listener* listener) {
    return unfailing([&] { return static_cast<Exchange*>(listener)->advance_scheduled(); });
  };
}

void Exchange::schedule(Conversation& conversation) {
  scheduled_.push_back(&conversation);
  conversation.scheduled = true;
  if (scheduled_.size() == 1) services.active->rouse(station_.port);
}

void Exchange::send(Conversation& conversation) {
  conversation.caller.send();
  note_dependence(conversation);
  if (has_work(conversation)) send_soon(conversation);
}

void Exchange::send_to_fence(Conversation& conversation, bool made_requests) {
  const std::uint64_t fence = station_.fences + 1;
  const Board& board = station_.board;
  conversation.caller.signal(Kind::fence, made_requests);
  if (conversation.neighbour &&
      conversation.outbox.send_to_fence(board.letter(board.own_seat(), conversation.seat, fence), fence)) {
    services.sharing->wake(conversation.name, station_.team.context);
  }
  send(conversation);
}

void Exchange::remember(Conversation& conversation) {
  touched_.push_back(&conversation);
  conversation.touched = true;
  any_touched_.store(true, std::memory_order_relaxed);
}

void Exchange::forget_settled() {
  std::erase_if(touched_, [](Conversation* conversation) {
    conversation->touched = !conversation->caller.settled();
    return !conversation->touched;
  });
  any_touched_.store(!touched_.empty(), std::memory_order_release);
}

int Exchange::make_request(const Goal& goal, MPI_Request* request) {
  auto* task = new Request{{Request::advance_task, Request::finish_task, Request::release_task, nullptr}, *this, goal};
  ++requests_;
  const int error = services.teams->start(&station_.team, task, request);
  if (error != MPI_SUCCESS) {
    --requests_;
    delete task;
  }
  return error;
}

void Exchange::take_message(Conversation& from, Reader records) {
  for (Record record{}; take_record(records, record);) {
    if (record.heading.kind < Kind::answer) {
      from.server.take(record);
    } else {
      take_notice(from, record);
    }
  }
  // Answers leave once the kernel has finished with this message, so that they can go back in its cache line.
  if (has_work(from)) return send_soon(from);
  note_dependence(from);
}

void Exchange::take_notice(Conversation& from, const Record& notice) {
  switch (notice.heading.kind) {
    case Kind::answer:
      if (!from.caller.take_answer(notice)) note_fault(from, MPI_ERR_INTERN);
      return;
    case Kind::post: ++from.posts; return;
    case Kind::ping: from.outbox.add({Kind::pong}); return;
    case Kind::pong: return from.attention.note_pong();
    case Kind::describe: return describe_to(from);
    case Kind::description: return take_description(from, notice.body);
    case Kind::fault: return note_fault(from, notice.heading.length);
    default: return note_fault(from, MPI_ERR_INTERN);
  }
}

void Exchange::describe_to(Conversation& asker) {
  Description description{{station_.memory.size, station_.memory.unit}, {}};
  if (station_.exposure != nullptr) services.remote->key(station_.exposure, &description.key);
  write(asker.outbox.add({.kind = Kind::description, .size = sizeof description}), description);
}

void Exchange::take_description(Conversation& from, Reader body) {
  Description description{};
  if (from.neighbour || station_.dynamic || !body.take(description)) return note_fault(from, MPI_ERR_INTERN);
  from.extent = description.extent;
  station_.board.directory().write(from.rank, description);
  // In the middle of a swap, the key may be of another transport than the one asked about.
  if (description.key.offer != 0) from.key_asked_in = 0;
}

void Exchange::note_fault(const Conversation& from, int error_class) {
  Fault none = 0;
  fault_.compare_exchange_strong(none, static_cast<Fault>(from.rank) << 32 | error_class);
}

int Exchange::report(Fault fault) {
  const auto rank = static_cast<int>(fault >> 32);
  switch (static_cast<int>(fault)) {
    case MPI_SUCCESS: return MPI_SUCCESS;
    case MPI_ERR_RMA_RANGE:
      return fail(MPI_ERR_RMA_RANGE, "an operation reached memory that rank %d has not attached to the window", rank);
    case MPI_ERR_NO_MEM: return fail(MPI_ERR_NO_MEM, "rank %d had no memory for the datatype of an operation", rank);
    default: return fail(MPI_ERR_INTERN, "a message of the window between this rank and rank %d made no sense", rank);
  }
}

int Exchange::advance_scheduled() {
  bool moved = false;
  std::erase_if(scheduled_, [&](Conversation* conversation) {
    moved |= tend(*conversation);
    conversation->scheduled = has_work(*conversation);
    return !conversation->scheduled;
  });
  return scheduled_.empty() ? WEFT_TASK_DONE : moved ? WEFT_TASK_MOVED : WEFT_TASK_IDLE;
}

bool Exchange::tend(Conversation& conversation) {
  bool moved = conversation.caller.has_moves() && conversation.caller.advance_moves();
  moved |= conversation.server.advance();
  moved |= conversation.outbox.send();
  note_dependence(conversation);
  return moved;
}

void Exchange::note_dependence(Conversation& conversation) {
  const bool depends = !conversation.outbox.empty() || conversation.caller.awaits();
  if (std::exchange(conversation.depended_on, depends) == depends) return;
  dependences_ += depends ? 1 : -1;
  services.active->depend(station_.port, conversation.rank, depends ? 1 : -1);
  if (!conversation.neighbour || !passive()) return;
  depends ? conversation.attention.note_asking() : conversation.attention.note_answered();
}

void Exchange::abandon() {
  for (int rank = 0; dependences_ > 0 && rank < station_.team.size; ++rank) {
    Conversation* conversation = find(rank);
    if (conversation == nullptr || !std::exchange(conversation->depended_on, false)) continue;
    --dependences_;
    services.active->depend(station_.port, rank, -1);
  }
}

bool Exchange::reached(const Goal& goal) {
  Conversation& target = *goal.target;
  if (target.caller.reached(goal.ticket)) return true;
  // On a shared core a neighbour is more likely waiting for its turn than computing.
  if (target.neighbour && passive() && target.attention.take_knock() && services.sharing->crowded() == 0) {
    services.teams->knock(&station_.team, target.rank);
  }
  return false;
}

}  // namespace weft::onesided

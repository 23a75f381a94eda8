#include "plugins/collective/node/crew.hpp"

#include <new>

namespace weft::node {
namespace {

constexpr std::uint32_t patience = 64;
constexpr Bytes shortest_shared_by_program = 24 << 10;

// Whether all ranks know that there is nothing to send, if they agree.
bool is_empty(const weft_question& question) {
  switch (question.collective) {
    case WEFT_BARRIER:
    case WEFT_BROADCAST:
    case WEFT_GATHER:
    case WEFT_GATHERV:
    case WEFT_SCATTER:
    case WEFT_SCATTERV:
    case WEFT_ALLGATHER:
    case WEFT_ALLGATHERV:
    case WEFT_ALLTOALLV: return false;
    default: return question.input_bytes == 0 && question.output_bytes == 0;
  }
}

}  // namespace

Crew::Crew(const Arena& arena, int rank, const Tuning& tuning, Alarm alarm)
    : task_(arena, rank, tuning, std::move(alarm)), tuning_(tuning) {}

int Crew::begin(weft_crew* crew, weft_operation* operation, unsigned circumstances) {
  Crew& self = *static_cast<Crew*>(crew);
  Task& task = self.task_;
  task.operation = operation;
  task.circumstances = circumstances;
  task.impatient = task.failed = false;
  task.board.open(operation->number);
  if (task.board.size() != 2 || !self.pairing_.begin()) return self.begin_general();
  self.way_ = Way::pairing;
  const weft_headway headway = self.pairing_.advance();
  return headway == WEFT_STUCK ? WEFT_MOVED : headway;
}

// Beginning counts as moving, so that the kernel asks again before it sleeps.
[[gnu::noinline]] weft_headway Crew::begin_general() try {
  if (is_empty(task_.question())) {
    task_.board.pass_operation();
    return WEFT_FINISHED;
  }
  if (!choose()) {
    // A rank that disagrees on the length, and so has not declined, finds this one absent.
    task_.board.pass_operation();
    return WEFT_DECLINED;
  }
  const weft_headway headway = step();
  return headway == WEFT_STUCK ? WEFT_MOVED : headway;
} catch (const std::bad_alloc&) {
  return run_out_of_memory();
}

weft_headway Crew::run_out_of_memory() {
  task_.operation->fault = {.rank = WEFT_NOBODY, .error_class = MPI_ERR_NO_MEM, .text = "out of memory"};
  return task_.give_up();
}

bool Crew::choose() {
  way_ = Way::combining;
  switch (task_.question().collective) {
    case WEFT_BARRIER:
    case WEFT_REDUCE:
    case WEFT_ALLREDUCE: return choose_for_reduction();
    case WEFT_REDUCE_SCATTER_BLOCK:
    case WEFT_REDUCE_SCATTER: return combining_.begin_reduce_scatter();
    case WEFT_SCAN:
    case WEFT_EXSCAN: return choose_for_scan();
    default: way_ = Way::copying; return copying_.begin();
  }
}

bool Crew::choose_for_reduction() {
  const int ranks = task_.board.size();
  const Bytes length = task_.source().size;
  // A function of the program's is slow beside a copy, so even two ranks gain from halving its work. Pairing takes no
  // such allreduce.
  const bool is_slow = task_.operation->combine == nullptr && task_.question().collective == WEFT_ALLREDUCE;
  if (is_slow && !tuning_.crowded && ranks <= tuning_.flat_ranks && length >= shortest_shared_by_program) {
    return combining_.begin_shared_out();
  }
  // Where ranks take turns on a core, sharing out saves no work, and keeps those from going on that need no result.
  const int spared = tuning_.crowded && task_.question().root != WEFT_NOBODY ? std::min(ranks - 2, 1) : ranks - 2;
  if (ranks <= tuning_.flat_ranks && spared * length <= tuning_.flat_bytes) return combining_.begin_whole();
  if (ranks <= tuning_.flat_ranks || length > std::min(tuning_.tree_bytes, task_.board.arena().buffer_size())) {
    return combining_.begin_shared_out();
  }
  way_ = Way::relaying;
  relaying_.begin();
  return true;
}

bool Crew::choose_for_scan() {
  const int ranks = task_.board.size();
  if (ranks > Chaining::most_ranks) return false;
  // A scan's ranks go on without waiting in either way, so sharing a core does not favour the flat one.
  constexpr int crowded_share = 8;
  const Bytes most_flat = tuning_.flat_bytes / (tuning_.crowded ? crowded_share : 1);
  if ((ranks - 3) * task_.source().size <= most_flat) return combining_.begin_scan();
  way_ = Way::chaining;
  return chaining_.begin();
}

weft_headway Crew::step() try {
  switch (way_) {
    case Way::pairing: return pairing_.advance();
    case Way::copying: return copying_.advance();
    case Way::combining: return combining_.advance();
    case Way::chaining: return chaining_.advance();
    default: return relaying_.advance();
  }
} catch (const std::bad_alloc&) {
  return run_out_of_memory();
}

int Crew::advance(weft_crew* crew, unsigned circumstances) {
  Crew& self = *static_cast<Crew*>(crew);
  if ((circumstances & WEFT_GIVING_UP) != 0) [[unlikely]] {
    self.task_.board.recall_loans();
    return WEFT_STUCK;
  }
  const bool may_sleep = (circumstances & WEFT_MAY_SLEEP) != 0;
  self.task_.circumstances = circumstances;
  self.task_.impatient = may_sleep || ++self.looks_ % patience == 0;
  const weft_headway headway = self.step();
  if (!may_sleep || (headway != WEFT_STUCK && headway != WEFT_MOVED)) return headway;
  self.task_.board.ask_to_be_woken();
  const weft_headway again = self.step();
  return again == WEFT_STUCK ? headway : again;
}

void Crew::skip(weft_crew* crew, std::uint64_t number) {
  Board& board = static_cast<Crew*>(crew)->task_.board;
  board.open(number);
  board.pass_operation();
}

}  // namespace weft::node

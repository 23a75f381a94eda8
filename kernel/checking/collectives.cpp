#include "kernel/checking/collectives.hpp"

#include <array>

#include "kernel/checking/type_print.hpp"
#include "kernel/diagnosis/needs.hpp"
#include "kernel/messaging/point_to_point.hpp"
#include "kernel/reduction/reduction.hpp"
#include "kernel/schedule/schedule.hpp"

namespace weft {
namespace {

constexpr std::int32_t finalize = WEFT_NEIGHBOUR_EXCHANGE + 1;
constexpr std::int32_t unknown = -1;
// Added to the source of a note. No collective has such a source, nor has a partitioned message.
constexpr std::int32_t note_bit = 1 << 28;

constinit std::atomic<int> comparisons = 0;

// What all ranks must give alike.
struct Note {
  std::int32_t collective;
  std::int32_t mode = Form::blocking;
  std::int32_t root = unknown;
  std::int32_t operation = unknown;
  std::uint64_t turns = 0;  // that the communicator has given out
  Bytes size = unknown;     // of one rank's data, unless that differs among them
  TypePrint print;
};

std::string name_of_call(const Note& note) {
  constexpr std::array<const char*, finalize + 1> calls{"MPI_Barrier",
                                                        "MPI_Bcast",
                                                        "MPI_Gather",
                                                        "MPI_Gatherv",
                                                        "MPI_Scatter",
                                                        "MPI_Scatterv",
                                                        "MPI_Allgather",
                                                        "MPI_Allgatherv",
                                                        "MPI_Alltoall",
                                                        "MPI_Alltoallv",
                                                        "MPI_Reduce",
                                                        "MPI_Allreduce",
                                                        "MPI_Reduce_scatter_block",
                                                        "MPI_Reduce_scatter",
                                                        "MPI_Scan",
                                                        "MPI_Exscan",
                                                        "a neighbourhood collective",
                                                        "MPI_Finalize"};
  const char* const form = note.mode == Form::blocking      ? ""
                           : note.mode == Form::nonblocking ? "the nonblocking form of "
                                                            : "the persistent form of ";
  return fmt::format("{}{}", form, calls[static_cast<std::size_t>(note.collective) % calls.size()]);
}

const char* name_of_operation(const Note& note) {
  constexpr std::array names{"MPI_SUM",  "MPI_PROD", "MPI_MIN", "MPI_MAX",  "MPI_BAND",   "MPI_BOR",
                             "MPI_BXOR", "MPI_LAND", "MPI_LOR", "MPI_LXOR", "MPI_MINLOC", "MPI_MAXLOC"};
  const auto index = static_cast<std::size_t>(note.operation);
  return index < names.size() ? names[index] : "an operation of the program's";
}

// Empty if there is none. The ranks are named by the caller.
std::string difference(const Note& own, const Note& other, const std::string& here, const std::string& there) {
  const std::string call = name_of_call(own);
  const auto differ = [&](auto field) { return own.*field != other.*field && own.*field >= 0 && other.*field >= 0; };
  if (own.collective != other.collective || own.mode != other.mode) {
    return fmt::format("collectives differ: {} calls {}, but {} calls {}", here, call, there, name_of_call(other));
  }
  if (own.turns != other.turns) {
    return fmt::format(
        "collectives differ: before {}, {} has made {} collective calls, such as those that make "
        "communicators, windows and files, than {}",
        call, here, own.turns > other.turns ? "more" : "fewer", there);
  }
  if (differ(&Note::root)) {
    return fmt::format("roots differ: {} calls {} with root {}, but {} with root {}", here, call, own.root, there,
                       other.root);
  }
  if (differ(&Note::operation)) {
    return fmt::format("operations differ: {} calls {} with {}, but {} with {}", here, call, name_of_operation(own),
                       there, name_of_operation(other));
  }
  if (!differ(&Note::size) && own.print.matches(other.print)) return {};
  return fmt::format("type signatures differ: {} calls {} with {}, but {} with {}", here, call,
                     own.print.describe(own.size), there, other.print.describe(other.size));
}

[[noreturn]] void condemn(const std::string& title, const std::string& mistake) {
  abort_job(MPI_ERR_NOT_SAME, fmt::format("check: on {}, {}", title, mistake));
}

class Comparison final : public Operation {
 public:
  Comparison(Communicator& comm, const Note& own) : title_(title_of(comm)), ring_(comm.whole()), own_(own) {
    ++comparisons;
  }
  Comparison(const Comparison&) = delete;
  ~Comparison() override { --comparisons; }

  Result<> start(Lane& lane) override {
    const auto envelope_from = [&](Rank rank) {
      return Envelope{collective_twin(ring_.context()), Rank{number(rank) | note_bit}, Tag{0}};
    };
    send_ = lane.send({&own_, sizeof own_}, ring_.group().member(neighbour(1)), envelope_from(ring_.rank()));
    receive_ = &lane.receive({&other_, sizeof other_}, envelope_from(neighbour(-1)));
    return {};
  }

  // A blocking call judges in the program's thread, whose stack tells where that is.
  Progress advance(Lane& lane, Driver /*driver*/) override {
    if (receive_ != nullptr && receive_->done() && own_.mode != Form::blocking) judge();
    return reap(lane, receive_) && reap(lane, send_) ? Progress::done : Progress::none;
  }

  Result<> finish(Status& /*status*/) override {
    judge();
    return {};
  }

 private:
  Rank neighbour(int step) const { return Rank{(number(ring_.rank()) + step + ring_.size()) % ring_.size()}; }
  std::string name(Rank rank) const { return fmt::format("rank {}", number(ring_.group().member(rank).rank)); }

  void judge() const {
    const std::string mistake = difference(own_, other_, name(ring_.rank()), name(neighbour(-1)));
    if (!mistake.empty()) condemn(title_, mistake);
  }

  std::string title_;
  Communicator& ring_;
  Note own_;
  Note other_ = own_;  // and so it stays if that rank has failed
  Request* send_ = nullptr;
  Request* receive_ = nullptr;
};

// Another job may not be checking.
void compare(Communicator& comm, Note note) {
  if (comm.whole().size() == 1 || !comm.whole().group().guests().empty()) return;
  note.turns = comm.team().count();
  Result<Handle> handle = launch(comm.whole(), std::make_unique<Comparison>(comm, note));
  if (!handle) return;
  Request& request = RequestPool::at(*handle);
  note.mode == Form::blocking ? static_cast<void>(conclude(request, nullptr)) : abandon(request);
}

// The messages of the v, w and neighbourhood forms go from buffer to buffer, and are checked like any other.
void describe_data(Communicator& comm, const Description& call, Note& note) {
  const int collective = call.asked.collective;
  const bool scatters = collective == WEFT_SCATTER || collective == WEFT_ALLTOALL;
  const bool gathers = collective == WEFT_GATHER || collective == WEFT_ALLGATHER || collective == WEFT_ALLTOALL;
  if (!scatters && !gathers && collective != WEFT_BROADCAST && note.operation == unknown) return;
  const Bytes sent = call.input.size() / (scatters ? call.asked.size : 1);
  const Bytes expected = call.output.size() / (gathers ? call.asked.size : 1);
  const TypePrint sent_as(call.input, sent);
  const TypePrint expected_as(call.output, expected);
  if ((scatters || gathers) && !sent_as.matches(expected_as)) {
    condemn(title_of(comm), fmt::format("type signatures differ: {} sends {} to each rank, but receives {} from each",
                                        name_of_call(note), sent_as.describe(sent), expected_as.describe(expected)));
  }
  note.size = sent > 0 ? sent : expected;
  note.print = sent > 0 ? sent_as : expected_as;
}

}  // namespace

void check_collective(Communicator& comm, const Schedule& schedule, Form::Mode mode, const Reduction* op) {
  const Description& call = schedule.call();
  Note note{call.asked.collective, mode};
  // Between two groups, the root is numbered as in both together. Those beside it do not know it.
  const int ranks = comm.whole().size();
  if (call.asked.root >= 0) note.root = (call.asked.root + (comm.comes_first() ? 0 : ranks - comm.size())) % ranks;
  if (op != nullptr) note.operation = static_cast<std::int32_t>(op->which());
  if (!comm.inter()) describe_data(comm, call, note);
  compare(comm, note);
}

void check_finalize(Communicator& world) { compare(world, {finalize}); }

void finish_comparing() {
  wait_until(every_lane, [] { return comparisons == 0; });
}

}  // namespace weft

// Schedule is one rank's part in one collective: it is told the buffers, and has the work carried out.
#pragma once

#include <memory>
#include <vector>

#include "kernel/memory/whereabouts.hpp"
#include "kernel/schedule/engagement.hpp"
#include "kernel/schedule/plan_run.hpp"
#include "kernel/schedule/team.hpp"

namespace weft {

class DeviceRun;

class Schedule final : public Operation, public Recycled<Schedule> {
 public:
  using Lists = Description::Lists;

  // Takes its place in the order of the team's collectives, even if it is then refused: other ranks may have sent for
  // it already. The team must outlive it.
  [[gnu::always_inline]] Schedule(Team& team, weft_collective collective, Starts starts = Starts::once)
      : call_(team.endpoint(), team.local(), collective, 0), team_(team) {
    if (starts == Starts::many_times) {
      persist(team);
      return;
    }
    const auto take_usual = [&]() __attribute__((always_inline)) { return team.take_usual(turn_) && size_up_turn(); };
    if (!team.endpoint().quick_lane().mutex.if_favoured(take_usual)) await_turn(team);
    call_.tag = team.tag_of(turn_.number);
  }
  Schedule(const Schedule&) = delete;
  [[gnu::always_inline]] ~Schedule() override {
    if (turn_.engagement != nullptr) [[unlikely]] {
      skip_turn();
    }
  }

  // For one that does not start before the team's next, as a mover needs.
  void leave_to_planner() { turn_.engagement = nullptr; }

  // For one that will never start, so that the ranks that wait for it can be told.
  [[gnu::cold]] void note_refusal();

  const Description& call() const { return call_; }
  // Among its team's collectives, from 1. 0 if it is persistent.
  std::uint64_t ordinal() const { return starts_ ? 0 : turn_.number + 1; }

  // Spares it allocating its own.
  void lend(Lists& lists) { call_.lists = &lists; }

  // How many ranks the buffers have blocks for.
  int peer_count() const { return call_.asked.remote_size > 0 ? call_.asked.remote_size : call_.asked.size; }

  // `root` is as MPI gives it. Tells whether this rank is the root.
  bool set_root(Rank root) {
    if (root == no_process) {
      bystander_ = true;
    } else {
      call_.asked.root = number(root) == MPI_ROOT ? call_.asked.rank
                                                  : number(root) + (call_.asked.remote_size > 0 ? call_.asked.size : 0);
    }
    return call_.asked.root == call_.asked.rank;
  }
  // Whether the root is in this group of an intercommunicator, where no rank has a block of its own.
  bool in_root_group() const { return call_.asked.remote_size > 0 && call_.asked.root < call_.asked.size; }

  void set_in_place() { call_.asked.flags |= WEFT_IN_PLACE; }
  void set_input(const Buffer& input) { set(call_.input, call_.asked.input_bytes, input); }
  void set_output(const Buffer& output) { set(call_.output, call_.asked.output_bytes, output); }
  void add_input_block(const Buffer& block);
  void add_output_block(const Buffer& block);
  void add_share(Bytes size) { lists().asked.numbers.push_back(size); }
  void set_neighbours(const Neighbours& neighbours);
  void set_reducer(Reducer&& reducer) {
    call_.asked.flags |= (reducer.commutative() ? WEFT_COMMUTATIVE : 0) | (reducer.exact() ? WEFT_EXACT : 0);
    call_.asked.element_bytes = reducer.unit();
    call_.reducer = std::move(reducer);
  }

  // The block that a rank of an intracommunicator has for itself in a buffer with one for each rank.
  Bytes own_input_size() const {
    return call_.asked.input_blocks > 0 ? call_.lists->input_blocks[call_.asked.rank].size()
                                        : call_.input.size() / call_.asked.size;
  }
  Bytes own_output_size() const {
    return call_.asked.output_blocks > 0 ? call_.lists->output_blocks[call_.asked.rank].size()
                                         : call_.output.size() / call_.asked.size;
  }

  // Makes this rank expect from itself only the `sent` bytes, if it may receive less than it has room for.
  [[gnu::cold]] bool shorten_own_output(Bytes sent);

  // Lets it outlive the call that described it, after which the program may free the datatypes.
  void keep_types();

  // The blocking form. A mover that is free needs no request and no lock.
  [[gnu::always_inline]] Result<> run() {
    if (!finds_crew_free_ || may_need_vote()) return weft::run(call_.endpoint, *this);
    Engagement& engagement = *std::exchange(turn_.engagement, nullptr);
    const weft_headway headway = engagement.begin(call_, turn_.number, engagement.when_blocked());
    return headway == WEFT_FINISHED ? Result<>() : wait_for_crew(engagement, headway);
  }

  // The other two forms, if they are over in a moment. If not, the caller must start it.
  [[gnu::always_inline]] bool run_in_a_moment() {
    if (!finds_crew_free_ || may_need_vote()) return false;
    Engagement& engagement = *turn_.engagement;
    const weft_headway headway = engagement.begin(call_, turn_.number, engagement.when_lingering());
    if (headway != WEFT_FINISHED && !engagement.linger(headway)) return false;
    turn_.engagement = nullptr;
    return true;
  }
  bool rerun_in_a_moment() override;
  // Of one that is done.
  bool has_failed() const { return run_.has_failed(); }

  Result<> start(Lane& lane) override;
  Progress advance(Lane& lane, Driver driver) override;
  Result<> finish(Status& status) override;

 private:
  // A plain buffer is made anew from registers. Copying it whole would load wide what was just stored narrow, and such
  // a load waits for all earlier stores, among them the last message's to a line that the peer is polling.
  static void set(Buffer& buffer, Bytes& size, const Buffer& given) {
    size = given.size();
    if (given.plain()) [[likely]] {
      std::construct_at(&buffer, given.address(), given.size());
    } else {
      buffer = given;
    }
  }

  // These two need the lane's lock. The second always succeeds.
  bool take_turn(Series& series);
  [[gnu::always_inline]] bool size_up_turn() {
    Engagement* const engagement = turn_.engagement;
    if (engagement == nullptr) return true;
    if (!engagement->may_serve(turn_.number) || call_.asked.collective == WEFT_NEIGHBOUR_EXCHANGE) {
      turn_.engagement = nullptr;
    } else {
      finds_crew_free_ = engagement->is_free();
    }
    return true;
  }
  void await_turn(Team& team);
  void persist(Team& team);
  void skip_turn();
  Result<> wait_for_crew(Engagement& engagement, weft_headway headway);
  Result<> set_out(Lane& lane);
  Result<> start_plan(Lane& lane);
  // Asked once the turn has been taken: see DeviceAccord.
  bool may_need_vote() const { return devices_present() && concerns_devices(); }
  bool concerns_devices() const;
  Progress advance_for_devices(Lane& lane, Driver driver);
  Progress advance_in_line(Lane& lane, Driver driver);
  Progress go_on(Lane& lane, Driver driver, Result<> started);
  Lists& lists();

  enum class Stage : std::uint8_t { paused, in_line, moving, planned, over };

  Description call_;
  Team& team_;
  Series::Turn turn_{};  // its engagement is cleared once that knows of the operation
  Stage stage_ = Stage::planned;
  bool finds_crew_free_ = false;
  bool bystander_ = false;  // beside the root of an intercommunicator, with no part to play
  std::unique_ptr<Lists> own_lists_;
  std::vector<Ref<const Datatype>> kept_types_;
  Ref<Engagement> engagement_;             // while it is in line
  std::unique_ptr<Series> starts_;         // of a persistent one
  std::shared_ptr<DeviceRun> device_run_;  // while it is not known who moves the data, or a plugin for devices does
  PlanRun run_{call_};
};

}  // namespace weft

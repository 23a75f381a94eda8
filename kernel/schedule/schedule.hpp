// Schedule is one rank's part in one collective: it is told the buffers, and has the work carried out.
#pragma once

#include <memory>
#include <vector>

#include "kernel/schedule/plan_run.hpp"
#include "kernel/schedule/team.hpp"

namespace weft {

class Schedule final : public Operation {
 public:
  using Lists = Description::Lists;

  // Takes its place in the order of the team's collectives, even if it is then refused: other ranks may have sent for
  // it already. The team must outlive it.
  Schedule(Team& team, weft_collective collective, Starts starts = Starts::once)
      : call_(team.endpoint(), team.local(), collective, team.next_tag(starts)) {}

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

  Lists& lists();

  Description call_;
  bool bystander_ = false;  // beside the root of an intercommunicator, with no part to play
  std::unique_ptr<Lists> own_lists_;
  std::vector<Ref<const Datatype>> kept_types_;
  PlanRun run_{call_};
};

}  // namespace weft

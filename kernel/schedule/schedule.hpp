// Schedule is one rank's part in one collective: it is told the buffers, finds the plan for them, and runs it.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "kernel/datatype/buffer.hpp"
#include "kernel/reduction/reducer.hpp"
#include "kernel/request/operation.hpp"
#include "kernel/schedule/plan.hpp"
#include "kernel/schedule/team.hpp"
#include "kernel/schedule/workspace.hpp"

namespace weft {

struct Request;

// Integer arithmetic, because the address may be MPI_BOTTOM.
inline const void* displaced(const void* address, Bytes distance) {
  return reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) + distance);
}

[[gnu::cold]] Error length_mismatch(Rank sender, Bytes sent, Bytes expected);

class Schedule final : public Operation {
 public:
  // What only the v, w and neighbourhood forms need. It is apart so that the others are quick to make.
  struct Lists {
    Lists() {}  // a defaulted one would have all the room of the lists zeroed

    Listed asked;
    boost::container::small_vector<Buffer, short_list> input_blocks;
    boost::container::small_vector<Buffer, short_list> output_blocks;
  };

  // Takes its place in the order of the team's collectives, even if it is then refused: other ranks may have sent for
  // it already. The team must outlive it.
  Schedule(Team& team, weft_collective collective, Starts starts = Starts::once)
      : team_(team),
        tag_(team.next_tag(starts)),
        asked_{.collective = collective,
               .rank = number(team.endpoint().rank()),
               .size = team.local().size(),
               .remote_size = team.is_inter() ? team.endpoint().peers().size() : 0,
               .root = WEFT_NOBODY} {}

  // Spares it allocating its own.
  void lend(Lists& lists) { lists_ = &lists; }

  // How many ranks the buffers have blocks for.
  int peer_count() const { return asked_.remote_size > 0 ? asked_.remote_size : asked_.size; }

  // `root` is as MPI gives it. Tells whether this rank is the root.
  bool set_root(Rank root) {
    if (root == no_process) {
      bystander_ = true;
    } else {
      asked_.root = number(root) == MPI_ROOT ? asked_.rank : number(root) + (asked_.remote_size > 0 ? asked_.size : 0);
    }
    return asked_.root == asked_.rank;
  }
  // Whether the root is in this group of an intercommunicator, where no rank has a block of its own.
  bool in_root_group() const { return asked_.remote_size > 0 && asked_.root < asked_.size; }

  void set_in_place() { asked_.flags |= WEFT_IN_PLACE; }
  void set_input(const Buffer& input) { set(input_, asked_.input_bytes, input); }
  void set_output(const Buffer& output) { set(output_, asked_.output_bytes, output); }
  void add_input_block(const Buffer& block);
  void add_output_block(const Buffer& block);
  void add_share(Bytes size) { lists().asked.numbers.push_back(size); }
  void set_neighbours(const Neighbours& neighbours);
  void set_reducer(Reducer&& reducer) {
    asked_.flags |= (reducer.commutative() ? WEFT_COMMUTATIVE : 0) | (reducer.exact() ? WEFT_EXACT : 0);
    asked_.element_bytes = reducer.unit();
    reducer_ = std::move(reducer);
  }

  // The block that a rank of an intracommunicator has for itself in a buffer with one for each rank.
  Bytes own_input_size() const {
    return asked_.input_blocks > 0 ? lists_->input_blocks[asked_.rank].size() : input_.size() / asked_.size;
  }
  Bytes own_output_size() const {
    return asked_.output_blocks > 0 ? lists_->output_blocks[asked_.rank].size() : output_.size() / asked_.size;
  }

  // Makes this rank expect from itself only the `sent` bytes, if it may receive less than it has room for.
  [[gnu::cold]] bool shorten_own_output(Bytes sent);

  // Lets it outlive the call that described it, after which the program may free the datatypes.
  void keep_types();

  Result<> start(Lane& lane) override;
  Progress advance(Lane& lane, Driver driver) override;
  Result<> finish(Status& status) override;

 private:
  struct Failure {
    int code;
    std::string text;
  };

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
  bool takes_less() const;
  [[gnu::cold]] bool takes_less(const weft_step& step, const Request& request) const;
  Bytes staging_size(weft_space space, const Buffer& given) const;
  void stage(std::byte* memory);
  Buffer locate(const weft_place& place, Bytes length) const;
  Buffer locate_elements(const weft_place& place, Bytes length) const;
  Request* begin_transfer(Lane& lane, const weft_step& step);
  void end_transfer(Lane& lane, const weft_step& step, Request& request);
  void remember(Error error);
  void conclude(Lane& lane);

  Team& team_;
  std::uint32_t tag_;
  bool bystander_ = false;  // beside the root of an intercommunicator, with no part to play
  weft_question asked_;
  Buffer input_;
  Buffer output_;
  Reducer reducer_;
  Lists* lists_ = nullptr;
  std::unique_ptr<Lists> own_lists_;
  std::vector<Ref<const Datatype>> kept_types_;
  // The first one. The plan goes on regardless, so that the other ranks are not left waiting.
  std::unique_ptr<Failure> failure_;

  // From a start until it is done. The workspace begins with the request of each step.
  Ref<const Plan> plan_;
  Workspace::Pointer workspace_;
  std::array<std::byte*, WEFT_OUTPUT + 1> bases_;
  unsigned packed_spaces_;  // a bit for each space that is one run of bytes from its base
  std::size_t next_;
};

}  // namespace weft

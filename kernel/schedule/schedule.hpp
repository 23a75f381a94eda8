// Schedule is one rank's part in one collective: it is told the buffers, finds the plan for them, and runs it.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "kernel/datatype/buffer.hpp"
#include "kernel/reduction/reducer.hpp"
#include "kernel/request/operation.hpp"
#include "kernel/schedule/plan.hpp"
#include "kernel/schedule/team.hpp"
#include "kernel/schedule/workspace.hpp"

namespace weft {

class Request;

enum class Starts { once, many_times };

// Integer arithmetic, because the address may be MPI_BOTTOM.
inline const void* displaced(const void* address, Bytes distance) {
  return reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) + distance);
}

[[gnu::cold]] Error length_mismatch(Rank sender, Bytes sent, Bytes expected);

class Schedule final : public Operation {
 public:
  // Takes its place in the order of the team's collectives. The team must outlive it.
  Schedule(Team& team, weft_collective collective, Starts starts = Starts::once);

  // How many ranks the buffers have blocks for.
  int peer_count() const { return asked().remote_size > 0 ? asked().remote_size : asked().size; }
  const weft_question& asked() const { return question_.fixed; }

  // `root` is as MPI gives it. Tells whether this rank is the root.
  bool set_root(Rank root);
  // Whether the root is in this group of an intercommunicator, where no rank has a block of its own.
  bool in_root_group() const { return asked().remote_size > 0 && asked().root < asked().size; }
  void set_in_place() { question_.fixed.flags |= WEFT_IN_PLACE; }
  void set_input(const Buffer& input) { question_.fixed.input_bytes = (given_input_ = input).size(); }
  void set_output(const Buffer& output) { question_.fixed.output_bytes = (given_output_ = output).size(); }
  void add_input_block(const Buffer& block);
  void add_output_block(const Buffer& block);
  void add_share(Bytes size) { question_.numbers.push_back(size); }
  void set_neighbours(const Neighbours& neighbours);
  void set_reducer(Reducer reducer);
  // The block that a rank of an intracommunicator has for itself in a buffer with one for each rank.
  Bytes own_input_size() const { return own_size(input_blocks_, given_input_); }
  Bytes own_output_size() const { return own_size(output_blocks_, given_output_); }
  // Lets it outlive the call that described it, after which the program may free the datatypes.
  void keep_types();

  Result<> start(Lane& lane) override;
  Progress advance(Lane& lane, Driver driver) override;
  Result<> finish(Status& status) override;

 private:
  using Blocks = boost::container::small_vector<Buffer, short_list>;

  Bytes own_size(const Blocks& blocks, const Buffer& whole) const {
    if (asked().remote_size > 0) return 0;
    return blocks.empty() ? whole.size() / asked().size : blocks[asked().rank].size();
  }
  Bytes staging_size(weft_space space, const Buffer& given) const;
  Buffer locate(const weft_place& place, Bytes length) const;
  Request* begin_transfer(Lane& lane, const weft_step& step);
  void end_transfer(Lane& lane, const weft_step& step, Request& request);
  void remember(Error error);
  void conclude();

  Team& team_;
  std::uint32_t tag_;
  bool bystander_ = false;  // beside the root of an intercommunicator, with no part to play
  Question question_;
  Buffer given_input_;
  Buffer given_output_;
  Blocks input_blocks_;
  Blocks output_blocks_;
  Reducer reducer_;
  std::vector<Ref<const Datatype>> kept_types_;

  // From a start until it is done.
  Ref<const Plan> plan_;
  Workspace workspace_;
  Request** transfers_ = nullptr;  // by step
  std::array<Buffer, WEFT_OUTPUT + 1> spaces_;
  std::size_t next_ = 0;

  // The first failure. The plan goes on regardless, so that the other ranks are not left waiting.
  int error_ = MPI_SUCCESS;
  std::string failure_;
};

}  // namespace weft

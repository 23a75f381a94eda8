#include "kernel/schedule/schedule.hpp"

#include "kernel/schedule/planner.hpp"

namespace weft {

Error length_mismatch(Rank sender, Bytes sent, Bytes expected) {
  return fail(
      sent > expected ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT,
      "rank {} sends {} bytes where this rank expects {}; counts and datatypes must describe the same amount of "
      "data on both sides",
      number(sender), sent, expected);
}

Schedule::Lists& Schedule::lists() {
  if (call_.lists == nullptr) call_.lists = (own_lists_ = std::make_unique<Lists>()).get();
  return *call_.lists;
}

void Schedule::add_input_block(const Buffer& block) {
  lists().input_blocks.push_back(block);
  call_.lists->asked.input_sizes.push_back(block.size());
  call_.asked.input_bytes += block.size();
  ++call_.asked.input_blocks;
}

void Schedule::add_output_block(const Buffer& block) {
  lists().output_blocks.push_back(block);
  call_.lists->asked.output_sizes.push_back(block.size());
  call_.asked.output_bytes += block.size();
  ++call_.asked.output_blocks;
}

void Schedule::set_neighbours(const Neighbours& neighbours) {
  if (neighbours.cartesian) call_.asked.flags |= WEFT_CARTESIAN;
  for (const auto ranks : {neighbours.destinations, neighbours.sources}) {
    for (const int rank : ranks) lists().asked.numbers.push_back(rank == MPI_PROC_NULL ? WEFT_NOBODY : rank);
  }
}

bool Schedule::shorten_own_output(Bytes sent) {
  if (!call_.has_private_lengths()) return false;
  const bool listed = call_.asked.output_blocks > 0;
  Buffer& block = listed ? call_.lists->output_blocks[call_.asked.rank] : call_.output;
  const Datatype* const type = block.layout();
  if (sent > block.size() || (type != nullptr && sent % type->size() != 0)) return false;
  call_.asked.output_bytes -= block.size() - sent;
  if (listed) call_.lists->asked.output_sizes[call_.asked.rank] = sent;
  block = type != nullptr ? Buffer(block.address(), sent / type->size(), *type) : Buffer(block.address(), sent);
  return true;
}

void Schedule::keep_types() {
  const auto keep = [&](const Buffer& buffer) {
    if (buffer.layout() == nullptr || (!kept_types_.empty() && kept_types_.back() == buffer.layout())) return;
    kept_types_.emplace_back(buffer.layout());
  };
  keep(call_.input);
  keep(call_.output);
  if (call_.lists == nullptr) return;
  for (const Buffer& block : call_.lists->input_blocks) keep(block);
  for (const Buffer& block : call_.lists->output_blocks) keep(block);
}

Result<> Schedule::start(Lane& lane) { return bystander_ ? Result<>() : run_.start(lane, *WEFT_TRY(chosen_planner())); }

Progress Schedule::advance(Lane& lane, Driver driver) {
  return bystander_ ? Progress::done : run_.advance(lane, driver);
}

Result<> Schedule::finish(Status& /*status*/) { return run_.finish(); }

}  // namespace weft

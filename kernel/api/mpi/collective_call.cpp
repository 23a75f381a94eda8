#include "kernel/api/mpi/collective_call.hpp"

#include "kernel/request/life_cycle.hpp"
#include "kernel/tool/observation.hpp"

namespace weft::mpi {
namespace {

Result<> list(Schedule& schedule, void (Schedule::*add)(const Buffer&), const BlockList& blocks, int count,
              const BufferNames& names) {
  if (count == 0) return {};
  if (blocks.address == MPI_IN_PLACE) return fail(MPI_ERR_BUFFER, "{} may not be MPI_IN_PLACE here", names.address);
  if (blocks.counts.null() || blocks.displacements.null() || blocks.types == nullptr) {
    return fail(MPI_ERR_ARG, "an array that describes {} is null", names.address);
  }
  const Bytes unit = blocks.types ? 1 : WEFT_TRY(check::committed(blocks.type, names.type))->extent();
  for (int index = 0; index < count; ++index) {
    // Programs leave the displacement and the type of an empty block unset.
    if (blocks.counts[index] == 0) {
      (schedule.*add)({});
      continue;
    }
    const RawBuffer block{displaced(blocks.address, blocks.displacements[index] * unit), blocks.counts[index],
                          blocks.types ? (*blocks.types)[index] : blocks.type, names};
    Result<Buffer> checked = block.check();
    if (!checked) return fail(checked.error().code, "at index {}, {}", index, last_failure());
    (schedule.*add)(*checked);
  }
  return {};
}

}  // namespace

// A plan that only sends, or whose messages are there already, is over at once and leaves nothing to wait for.
Result<Handle> CollectiveCall::set_going() {
  const Handle handle = WEFT_TRY(launch(comm_, std::move(lasting_)));
  Request& request = RequestPool::at(handle);
  if (!request.done() || schedule_->has_failed() || observed() || settings().check) return handle;
  const std::lock_guard lock(*request.lane);
  discard(*request.lane, request);
  return RequestPool::finished_send;
}

Result<> CollectiveCall::list_input(const BlockList& blocks, int count) {
  return list(*schedule_, &Schedule::add_input_block, blocks, count, send_names);
}

Result<> CollectiveCall::list_output(const BlockList& blocks, int count) {
  return list(*schedule_, &Schedule::add_output_block, blocks, count, receive_names);
}

}  // namespace weft::mpi

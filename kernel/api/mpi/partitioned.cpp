#include "kernel/api/mpi/partitioned.hpp"

#include <mutex>

#include "kernel/api/mpi/check.hpp"
#include "kernel/api/mpi/held_request.hpp"
#include "kernel/api/mpi/partitioned_shortcuts.hpp"
#include "kernel/messaging/waiting.hpp"
#include "kernel/partitioned/partitioned_receive.hpp"
#include "kernel/partitioned/partitioned_send.hpp"

namespace weft::mpi {
namespace {

constexpr BufferNames buffer_names{"buf", "partitions times count", "datatype"};

Result<Partitions> check_buffer(const void* address, int partitions, Count count, const Datatype& type) {
  Count elements = 0;
  if (__builtin_mul_overflow(partitions, count, &elements)) {
    return fail(MPI_ERR_COUNT, "{} partitions of count {} overflow a 64-bit size", partitions, count);
  }
  const RawBuffer given{address, elements, from_handle<MPI_Datatype>(type.handle()), buffer_names};
  return Partitions(WEFT_TRY(given.check()), partitions);
}

// `mark` marks partitions of the send.
Result<> make_ready(MPI_Request request, auto mark) {
  const Held held = WEFT_TRY(find_request(request));
  auto* const send = operation_of<PartitionedSend>(held.request);
  if (send == nullptr) return blamed(held, fail(MPI_ERR_REQUEST, "request does not come from MPI_Psend_init"));
  if (!held.active) return blamed(held, fail(MPI_ERR_REQUEST, "request is not active; call MPI_Start first"));
  Lane& lane = *held.request->lane;
  const std::lock_guard lock(lane);
  const Result<> marked = mark(*send);
  send->release(lane, *held.request);
  return marked ? marked : blamed(held, marked.error());
}

}  // namespace

Result<Handle> psend_init(const void* address, int partitions, Count count, const Datatype& type, Rank to, Tag tag,
                          Communicator& comm, const Info& /*hints*/) {
  Partitions buffer = WEFT_TRY(check_buffer(address, partitions, count, type));
  const Tag stream = to == no_process ? Tag{} : WEFT_TRY(name_stream(comm, to, tag));
  return prepare(comm, std::make_unique<PartitionedSend>(comm, std::move(buffer), to, stream));
}

Result<Handle> precv_init(void* address, int partitions, Count count, const Datatype& type, Rank from, Tag tag,
                          Communicator& comm, const Info& /*hints*/) {
  Partitions buffer = WEFT_TRY(check_buffer(address, partitions, count, type));
  Ref<StreamName> stream = from == no_process ? nullptr : WEFT_TRY(await_stream(comm, from, tag));
  return prepare(comm, std::make_unique<PartitionedReceive>(comm, std::move(buffer), from, tag, std::move(stream)));
}

Result<> pready(int partition, MPI_Request request) {
  return make_ready(request, [=](PartitionedSend& send) { return send.mark(partition); });
}

Result<> pready_range(int low, int high, MPI_Request request) {
  return make_ready(request, [=](PartitionedSend& send) -> Result<> {
    if (low > high) return fail(MPI_ERR_ARG, "partition_low is {}, but partition_high is only {}", low, high);
    for (int partition = low; partition <= high; ++partition) WEFT_TRY(send.mark(partition));
    return {};
  });
}

Result<> pready_list(std::span<const int> partitions, MPI_Request request) {
  return make_ready(request, [=](PartitionedSend& send) -> Result<> {
    for (const int partition : partitions) WEFT_TRY(send.mark(partition));
    return {};
  });
}

Result<> parrived(MPI_Request request, int partition, int& arrived) {
  arrived = 1;
  if (request == MPI_REQUEST_NULL) return {};
  const Held held = WEFT_TRY(find_request(request));
  const auto* const receive = operation_of<PartitionedReceive>(held.request);
  if (receive == nullptr) return blamed(held, fail(MPI_ERR_REQUEST, "request does not come from MPI_Precv_init"));
  if (const Result<> exists = receive->partitions().check(partition); !exists) return blamed(held, exists.error());
  Lane& lane = *held.request->lane;
  const auto has_arrived = [&] {
    if (!held.pending()) return true;
    const std::lock_guard lock(lane);
    return receive->has_arrived(partition);
  };
  arrived = has_arrived() || test_for(lane.topic, has_arrived) ? 1 : 0;
  if (!held.pending() && held.active && receive->has_failed()) {
    arrived = 0;
    return blamed(held, held.request->endpoint->trouble.explain());
  }
  return {};
}

}  // namespace weft::mpi

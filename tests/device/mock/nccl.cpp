// As much of NCCL as Weft calls, through shared memory. As in NCCL's mode that does not block, an operation reaches its
// stream only after the communicator has been asked about it.
#include <fcntl.h>
#include <nccl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "tests/device/mock/driver.hpp"

namespace {

using fake::require;

constexpr int most_ranks = 8;

// What a rank shows the others. It has a parcel for each of them in every operation.
struct Desk {
  std::atomic<int> gpu_plus_one;
  std::atomic<int> posted;
  std::atomic<int> finished;
  std::size_t sizes[most_ranks];
  std::byte parcels[most_ranks][8 << 20];
};

struct Transfer {
  std::byte* address;
  std::size_t size;
};

struct Operation {
  std::map<int, Transfer> sends;
  std::map<int, Transfer> receives;
  std::optional<weft_reduction> reduction;  // of all that is received, into the one place
  CUstream stream = nullptr;
};

}  // namespace

struct ncclComm {
  Desk* desks;
  int rank;
  int size;
  int device;
  int operations = 0;
  std::optional<Operation> pending;
  bool was_asked = false;

  bool all(auto holds) const { return std::all_of(desks, desks + size, holds); }

  bool perform(const Operation& operation, int number) const {
    Desk& own = desks[rank];
    if (own.posted < number) {
      if (!all([&](const Desk& desk) { return desk.finished >= number - 1; })) return false;
      std::ranges::fill(own.sizes, 0);
      for (const auto& [peer, send] : operation.sends) {
        std::memcpy(own.parcels[peer], send.address, own.sizes[peer] = send.size);
      }
      own.posted = number;
    }
    if (!all([&](const Desk& desk) { return desk.posted >= number; })) return false;
    for (const auto& [peer, receive] : operation.receives) {
      const std::byte* const parcel = desks[peer].parcels[rank];
      require(desks[peer].sizes[rank] == receive.size, "a send and its receive have one size");
      if (operation.reduction && peer > 0) {
        const auto length = static_cast<std::int64_t>(receive.size);
        weft::cuda::perform({*operation.reduction, receive.address, receive.address, parcel, length}, {0, 1});
      } else {
        std::memcpy(receive.address, parcel, receive.size);
      }
    }
    own.finished = number;
    return true;
  }

  Operation& open(CUstream stream) {
    require(all([](const Desk& desk) { return desk.gpu_plus_one != 0; }), "a communicator is used once it is ready");
    require(mock::current()->device == device, "a communicator is used on its own GPU");
    if (!pending) pending.emplace().stream = stream;
    return *pending;
  }

  Transfer transfer(const void* address, std::size_t size, std::size_t block = 0) const {
    const auto* const first = static_cast<const std::byte*>(address) + block * size;
    require(size <= sizeof Desk::parcels[0], "the mock's parcels are large enough");
    for (const std::byte* byte : {first, first + size - 1}) {
      require(fake::find(byte) && fake::find(byte)->device == device, "NCCL's buffers are on its GPU");
    }
    return {fake::reach(first), size};
  }
};

namespace {

constinit thread_local bool in_group = false;

weft_reduction reduction_of(ncclDataType_t type, ncclRedOp_t how) {
  static const std::map<ncclDataType_t, std::pair<int, int>> numbers{
      {ncclInt8, {WEFT_SIGNED, 1}},        {ncclUint8, {WEFT_UNSIGNED, 1}}, {ncclInt32, {WEFT_SIGNED, 4}},
      {ncclUint32, {WEFT_UNSIGNED, 4}},    {ncclInt64, {WEFT_SIGNED, 8}},   {ncclUint64, {WEFT_UNSIGNED, 8}},
      {ncclFloat16, {WEFT_REAL, 2}},       {ncclFloat32, {WEFT_REAL, 4}},   {ncclFloat64, {WEFT_REAL, 8}},
      {ncclBfloat16, {WEFT_BRAIN_REAL, 2}}};
  const int which = how == ncclSum    ? WEFT_SUM
                    : how == ncclProd ? WEFT_PRODUCT
                    : how == ncclMin  ? WEFT_MINIMUM
                                      : WEFT_MAXIMUM;
  return {which, numbers.at(type).first, numbers.at(type).second};
}

std::size_t size_of(std::size_t count, ncclDataType_t type) { return count * reduction_of(type, ncclSum).width; }

// Buffers that overlap must do so as nccl.h says for an operation in place.
void check_overlap(Transfer part, Transfer whole, int rank) {
  const bool apart = part.address + part.size <= whole.address || whole.address + whole.size <= part.address;
  require(apart || part.address == whole.address + rank * part.size, "buffers overlap only in place");
}

constexpr int everyone = -1;

ncclResult_t reduce(const void* from, void* to, std::size_t count, ncclDataType_t type, ncclRedOp_t how, int root,
                    bool scatters, ncclComm_t comm, CUstream stream) {
  Operation& operation = comm->open(stream);
  const std::size_t size = size_of(count, type);
  operation.reduction = reduction_of(type, how);
  for (int peer = 0; peer < comm->size; ++peer) {
    if (root == everyone || peer == root) operation.sends[peer] = comm->transfer(from, size, scatters ? peer : 0);
    if (root == everyone || comm->rank == root) operation.receives[peer] = comm->transfer(to, size);
  }
  if (scatters) check_overlap(comm->transfer(to, size), comm->transfer(from, size * comm->size), comm->rank);
  return ncclInProgress;
}

}  // namespace

const char* ncclGetErrorString(ncclResult_t /*result*/) { return "it was told to fail"; }
const char* ncclGetLastError(ncclComm_t /*comm*/) { return ""; }

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  const int descriptor = memfd_create("mock-nccl", MFD_CLOEXEC);
  require(ftruncate(descriptor, most_ranks * sizeof(Desk)) == 0, "there is shared memory");
  *id = {};
  ("/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(descriptor)).copy(id->internal, sizeof id->internal);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int size, ncclUniqueId id, int rank,
                                    ncclConfig_t* configuration) {
  require(configuration->size == sizeof *configuration && configuration->blocking == 0, "no call of NCCL's may block");
  if (fake::ledger().fails_nccl_set_up) return ncclSystemError;
  const int descriptor = open(id.internal, O_RDWR | O_CLOEXEC);
  void* const desks = mmap(nullptr, most_ranks * sizeof(Desk), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  require(desks != MAP_FAILED && size <= most_ranks, "all ranks have the first one's id");
  close(descriptor);
  *comm = mock::listed(new ncclComm{static_cast<Desk*>(desks), rank, size, mock::current()->device});
  (*comm)->desks[rank].gpu_plus_one = (*comm)->device + 1;
  ++fake::ledger().nccl_communicators;
  return ncclInProgress;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* state) {
  *state = ncclInProgress;
  if (!comm->all([](const Desk& desk) { return desk.gpu_plus_one != 0; })) return ncclSuccess;
  const auto shares_gpu = [&](const Desk& desk) { return desk.gpu_plus_one == comm->device + 1; };
  require(std::count_if(comm->desks, comm->desks + comm->size, shares_gpu) == 1, "each rank has a GPU of its own");
  if (comm->pending && !std::exchange(comm->was_asked, true)) return ncclSuccess;
  *state = fake::ledger().fails_nccl_operations ? ncclRemoteError : ncclSuccess;
  if (!comm->pending) return ncclSuccess;
  CUstream_st& stream = mock::in_current(comm->pending->stream);
  stream.add(
      [comm, operation = *comm->pending, number = ++comm->operations] { return comm->perform(operation, number); });
  ++fake::ledger().nccl_operations;
  comm->pending.reset();
  comm->was_asked = false;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  munmap(comm->desks, most_ranks * sizeof(Desk));
  --fake::ledger().nccl_communicators;
  delete comm;
  return ncclSuccess;
}

ncclResult_t ncclReduce(const void* from, void* to, std::size_t count, ncclDataType_t type, ncclRedOp_t how, int root,
                        ncclComm_t comm, cudaStream_t stream) {
  return reduce(from, to, count, type, how, root, false, comm, stream);
}

ncclResult_t ncclAllReduce(const void* from, void* to, std::size_t count, ncclDataType_t type, ncclRedOp_t how,
                           ncclComm_t comm, cudaStream_t stream) {
  return reduce(from, to, count, type, how, everyone, false, comm, stream);
}

ncclResult_t ncclReduceScatter(const void* from, void* to, std::size_t count, ncclDataType_t type, ncclRedOp_t how,
                               ncclComm_t comm, cudaStream_t stream) {
  return reduce(from, to, count, type, how, everyone, true, comm, stream);
}

ncclResult_t ncclBroadcast(const void* from, void* to, std::size_t count, ncclDataType_t type, int root,
                           ncclComm_t comm, cudaStream_t stream) {
  Operation& operation = comm->open(stream);
  for (int peer = 0; peer < comm->size && comm->rank == root; ++peer) {
    operation.sends[peer] = comm->transfer(from, size_of(count, type));
  }
  operation.receives[root] = comm->transfer(to, size_of(count, type));
  return ncclInProgress;
}

ncclResult_t ncclAllGather(const void* from, void* to, std::size_t count, ncclDataType_t type, ncclComm_t comm,
                           cudaStream_t stream) {
  Operation& operation = comm->open(stream);
  const std::size_t size = size_of(count, type);
  check_overlap(comm->transfer(from, size), comm->transfer(to, size * comm->size), comm->rank);
  for (int peer = 0; peer < comm->size; ++peer) {
    operation.sends[peer] = comm->transfer(from, size);
    operation.receives[peer] = comm->transfer(to, size, peer);
  }
  return ncclInProgress;
}

ncclResult_t ncclGroupStart() { return std::exchange(in_group, true) ? ncclInvalidUsage : ncclSuccess; }
ncclResult_t ncclGroupEnd() { return std::exchange(in_group, false) ? ncclInProgress : ncclInvalidUsage; }

ncclResult_t ncclSend(const void* from, std::size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  comm->open(stream).sends[peer] = comm->transfer(from, size_of(count, type));
  return in_group ? ncclSuccess : ncclInvalidUsage;
}

ncclResult_t ncclRecv(void* to, std::size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  comm->open(stream).receives[peer] = comm->transfer(to, size_of(count, type));
  return in_group ? ncclSuccess : ncclInvalidUsage;
}

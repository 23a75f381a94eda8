// The plugin's side of its contract: one communicator of NCCL's for each crew, in the mode in which no call blocks.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "plugins/collective/nccl/operation.hpp"
#include "plugins/cuda/context.hpp"

struct weft_device_crew {
  int ordinal = 0;
  CUdevice device = 0;
  CUcontext context = nullptr;  // the primary one, which is the only one that NCCL works in
  unsigned long long context_id = 0;
  CUstream stream = nullptr;
  ncclComm_t communicator = nullptr;
  std::optional<std::chrono::steady_clock::time_point> ready_by;  // while it is set up
  bool is_broken = false;
};

constinit const weft_host* weft::cuda::host = nullptr;

namespace weft::nccl {
namespace {

using cuda::host;
using cuda::InContext;
using Crew = weft_device_crew;

struct Card {
  std::array<char, sizeof(CUuuid)> gpu;
  ncclUniqueId meeting;  // the first rank's
  bool is_valid;
};
static_assert(sizeof(Card) <= sizeof(weft_device_card));

// Each id has a thread and a port of NCCL's waiting for its ranks, so one that nobody came to serves the next crew.
class Meetings {
 public:
  bool take(ncclUniqueId& id) {
    const std::lock_guard lock(mutex_);
    if (!spare_) return ncclGetUniqueId(&id) == ncclSuccess;
    id = *spare_;
    spare_.reset();
    return true;
  }
  void give_back(const ncclUniqueId& id) {
    const std::lock_guard lock(mutex_);
    spare_ = id;
  }

 private:
  std::mutex mutex_;
  std::optional<ncclUniqueId> spare_;
};

constinit Meetings meetings;

int fault(const char* call, ncclResult_t result, ncclComm_t communicator) {
  std::array<char, 512> text{};
  std::snprintf(text.data(), text.size(), "%s: %s. %s", call, ncclGetErrorString(result),
                ncclGetLastError(communicator));
  host->explain_failure(host, text.data());
  return WEFT_FAULTED;
}

// Nothing if the buffers are on different GPUs, or in different contexts.
std::optional<cuda::Owner> owner_of(const weft_device_operation& operation) {
  cuda::Owner input;
  cuda::Owner output;
  if (!input.find(operation.input != nullptr ? operation.input : operation.output) ||
      !output.find(operation.output != nullptr ? operation.output : operation.input) ||
      input.ordinal != output.ordinal) {
    return {};
  }
  if (input.context == nullptr) return output;
  return output.context == nullptr || output.context == input.context ? std::optional(input) : std::nullopt;
}

// It asks without making a primary context, which a program that has its own would have to pay for.
bool suits_primary_context(const cuda::Owner& owner) {
  CUdevice device = 0;
  unsigned flags = 0;
  int active = 0;
  CUcontext primary = nullptr;
  if (cuDeviceGet(&device, owner.ordinal) != CUDA_SUCCESS ||
      cuDevicePrimaryCtxGetState(device, &flags, &active) != CUDA_SUCCESS || active == 0 ||
      cuDevicePrimaryCtxRetain(&primary, device) != CUDA_SUCCESS) {
    return false;
  }
  cuDevicePrimaryCtxRelease(device);
  return owner.context == nullptr || owner.context == primary;
}

// False once the program has reset the device, which took the stream and NCCL's memory with it.
bool is_alive(const Crew& crew) {
  unsigned long long id = 0;
  return cuCtxGetId(crew.context, &id) == CUDA_SUCCESS && id == crew.context_id;
}

int accepts(const Crew* crew, const weft_device_operation* operation) {
  if (!can_express(*operation)) return 0;
  const std::optional<cuda::Owner> owner = owner_of(*operation);
  if (!owner || crew == nullptr) return owner && suits_primary_context(*owner);
  return owner->ordinal == crew->ordinal && (owner->context == nullptr || owner->context == crew->context) &&
         is_alive(*crew);
}

void introduce(const weft_device_operation* operation, weft_device_card* given) {
  const std::optional<cuda::Owner> owner = owner_of(*operation);
  Card card{};
  CUdevice device = 0;
  CUuuid gpu{};
  card.is_valid = owner && cuDeviceGet(&device, owner->ordinal) == CUDA_SUCCESS &&
                  cuDeviceGetUuid(&gpu, device) == CUDA_SUCCESS &&
                  (operation->question->rank != 0 || meetings.take(card.meeting));
  std::memcpy(card.gpu.data(), &gpu, sizeof gpu);
  std::memcpy(given, &card, sizeof card);
}

Card read(const weft_device_card& given) {
  Card card{};
  std::memcpy(&card, &given, sizeof card);
  return card;
}

bool each_has_own_gpu(std::span<const weft_device_card> cards) {
  std::vector<decltype(Card::gpu)> gpus;
  for (const weft_device_card& given : cards) {
    if (!read(given).is_valid) return false;
    gpus.push_back(read(given).gpu);
  }
  std::ranges::sort(gpus);
  return std::ranges::adjacent_find(gpus) == gpus.end();
}

// Nothing is under way, so aborting only frees, and unlike ncclCommDestroy it needs no other rank.
void leave(Crew* crew) {
  const std::unique_ptr<Crew> owned(crew);
  if (crew->context == nullptr || !is_alive(*crew)) return;
  {
    const InContext inside(crew->context);
    if (crew->communicator != nullptr) ncclCommAbort(crew->communicator);
    if (crew->stream != nullptr) cuStreamDestroy(crew->stream);
  }
  cuDevicePrimaryCtxRelease(crew->device);
}

bool set_up(Crew& crew, const weft_question& asked, const ncclUniqueId& meeting) {
  if (!WEFT_CUDA(cuDeviceGet, &crew.device, crew.ordinal) ||
      !WEFT_CUDA(cuDevicePrimaryCtxRetain, &crew.context, crew.device) ||
      !WEFT_CUDA(cuCtxGetId, crew.context, &crew.context_id)) {
    return false;
  }
  // NCCL takes the GPU from the current context.
  const InContext inside(crew.context);
  crew.stream = cuda::open_stream();
  if (crew.stream == nullptr) return false;
  ncclConfig_t configuration = NCCL_CONFIG_INITIALIZER;
  configuration.blocking = 0;
  const ncclResult_t result =
      ncclCommInitRankConfig(&crew.communicator, asked.size, meeting, asked.rank, &configuration);
  if (result == ncclSuccess || result == ncclInProgress) return true;
  fault("ncclCommInitRankConfig", result, nullptr);
  return false;
}

// A crew that could not be set up is given out too, so that advancing it reports why.
Crew* join(const weft_device_operation* operation, const weft_device_card* cards) {
  const weft_question& asked = *operation->question;
  if (!each_has_own_gpu({cards, cards + asked.size})) {
    if (const Card own = read(cards[0]); asked.rank == 0 && own.is_valid) meetings.give_back(own.meeting);
    return nullptr;
  }
  auto* const crew = new Crew{owner_of(*operation).value_or(cuda::Owner()).ordinal};
  if (set_up(*crew, asked, read(cards[0]).meeting)) {
    crew->ready_by =
        std::chrono::steady_clock::now() + std::chrono::milliseconds(host->setting_number(host, "timeout"));
  } else {
    crew->is_broken = true;
  }
  return crew;
}

// The stream has the operation only once NCCL has stopped saying that it is in progress.
int advance(Crew* crew) {
  if (crew->is_broken) return WEFT_FAULTED;
  const InContext inside(crew->context);
  ncclResult_t state = ncclSuccess;
  if (const ncclResult_t asked = ncclCommGetAsyncError(crew->communicator, &state); asked != ncclSuccess) state = asked;
  if (state == ncclInProgress && crew->ready_by && std::chrono::steady_clock::now() > *crew->ready_by) {
    host->explain_failure(host, "NCCL has not set up its communicator within nccl_timeout");
    return WEFT_FAULTED;
  }
  if (state == ncclInProgress) return WEFT_STUCK;
  if (state != ncclSuccess) return fault("NCCL", state, crew->communicator);
  crew->ready_by.reset();
  const CUresult queried = cuStreamQuery(crew->stream);
  if (queried == CUDA_ERROR_NOT_READY) return WEFT_STUCK;
  return cuda::went_well(queried, "cuStreamQuery") ? WEFT_FINISHED : WEFT_FAULTED;
}

int begin(Crew* crew, const weft_device_operation* operation) {
  const InContext inside(crew->context);
  const ncclResult_t result = enqueue(*operation, crew->communicator, crew->stream);
  return result == ncclSuccess || result == ncclInProgress ? WEFT_STUCK : fault("NCCL", result, crew->communicator);
}

constexpr weft_device_mover_calls calls{
    .accepts = accepts, .introduce = introduce, .join = join, .begin = begin, .advance = advance, .leave = leave};

}  // namespace

WEFT_PLUGIN_ENTRY(collective, given_host) {
  host = given_host;
  return &calls;
}

}  // namespace weft::nccl

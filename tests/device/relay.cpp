// A transport that leaves its work to the one in the library that CARRIER names. If TAKES_GPU_BUFFERS is 1, it reaches
// the fake GPU's memory as a network card with GPUDirect would. It stalls when a test tells it to.
#include <dlfcn.h>

#include <cstdlib>

#include "schemas/transport.h"
#include "tests/device/gpu.hpp"

namespace {

constinit const weft_transport_calls* carrier = nullptr;

struct FakeGpu {
  gpu::Ledger* ledger = nullptr;
  void* (*reach)(const void*) = nullptr;
};

// Empty until the program has loaded it.
FakeGpu fake_gpu() {
  static thread_local FakeGpu found;
  if (void* const library = found.ledger == nullptr ? dlopen("libfake-gpu.so", RTLD_NOW | RTLD_NOLOAD) : nullptr) {
    found = {reinterpret_cast<gpu::Ledger* (*)()>(dlsym(library, "fake_gpu_ledger"))(),
             reinterpret_cast<void* (*)(const void*)>(dlsym(library, "fake_gpu_reach"))};
  }
  return found;
}

void* reach(const void* address, std::uint32_t kind) {
  void* const reached = fake_gpu().reach != nullptr ? fake_gpu().reach(address) : const_cast<void*>(address);
  const bool on_device = reached != address;
  if (on_device != (kind == WEFT_CUDA_MEMORY) || (on_device && TAKES_GPU_BUFFERS == 0)) std::abort();
  return reached;
}

weft_outcome post(weft_lane* lane, weft_peer peer, const weft_frame* given) {
  gpu::Ledger* const ledger = given->payload_size > 0 ? fake_gpu().ledger : nullptr;
  if (ledger == nullptr) return carrier->post(lane, peer, given);
  if (ledger->relay_quotas[TAKES_GPU_BUFFERS] == 0) return WEFT_RETRY;
  weft_frame frame = *given;
  frame.payload = reach(frame.payload, frame.memory_kind);
  frame.memory_kind = WEFT_HOST_MEMORY;
  const weft_outcome outcome = carrier->post(lane, peer, &frame);
  if (outcome == WEFT_RETRY) return outcome;
  --ledger->relay_quotas[TAKES_GPU_BUFFERS];
  if (frame.payload != given->payload) ledger->bytes_posted_from_device += frame.payload_size;
  return outcome;
}

struct Events : weft_transport_events {
  weft_transport_events* host;
};

// Passes an event on to the host's table.
template <auto Event, class... Arguments>
auto pass_on(weft_transport_events* events, Arguments... arguments) {
  weft_transport_events* const host = static_cast<Events*>(events)->host;
  return (host->*Event)(host, arguments...);
}

weft_landing arrived(weft_transport_events* events, weft_peer peer, const void* head, std::uint32_t head_size,
                     std::uint32_t payload_size) {
  const weft_landing landing = pass_on<&Events::arrived>(events, peer, head, head_size, payload_size);
  if (landing.place == nullptr) return landing;
  if (landing.memory_kind == WEFT_CUDA_MEMORY) fake_gpu().ledger->bytes_landed_on_device += payload_size;
  return {reach(landing.place, landing.memory_kind), landing.token, WEFT_HOST_MEMORY};
}

int poll(weft_lane* lane, weft_transport_events* host) {
  Events events{{arrived, pass_on<&Events::landed>, pass_on<&Events::sent>, pass_on<&Events::broken>,
                 pass_on<&Events::has_place>},
                host};
  return carrier->poll(lane, &events);
}

}  // namespace

WEFT_PLUGIN_ENTRY(transport, host) {
  static weft_transport_calls calls;
  const char* const path = std::getenv("CARRIER");
  void* const entry = path != nullptr ? dlsym(dlopen(path, RTLD_NOW), "weft_transport_v1") : nullptr;
  if (entry == nullptr) return nullptr;
  carrier = static_cast<const weft_transport_calls*>(reinterpret_cast<weft_plugin_entry*>(entry)(host));
  calls = *carrier;
  calls.post = post;
  calls.poll = poll;
  return &calls;
}

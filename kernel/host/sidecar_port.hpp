// SidecarPort is the rank's end of one lane of a transport that runs in a sidecar. It copies payloads to and from the
// shared segment, so the sidecar never touches the program's memory.
#pragma once

#include <array>
#include <atomic>
#include <set>

#include "ipc/descriptor.hpp"
#include "ipc/note_line.hpp"
#include "kernel/host/transport.hpp"
#include "kernel/messaging/payload_writer.hpp"

namespace weft {

// What the ports of one sidecar share.
struct SidecarTie {
  // Kills the sidecar, which raises the transport's alarm.
  void condemn(const char* reason);

  ipc::SidecarSegment* segment = nullptr;
  ipc::Descriptor socket;
  ipc::Descriptor eventfd;
  std::atomic<const char*> offence = nullptr;
};

class SidecarPort final : public Port {
 public:
  SidecarPort(SidecarTie& tie, int lane, ipc::Descriptor eventfd);

  void introduce(ProcessName peer, std::string_view address) override;
  weft_outcome post(ProcessName peer, const weft_frame& frame) override;
  void disconnect(ProcessName peer) override;
  int poll(PortEvents& events) override;
  int descriptor() const override { return eventfd_.get(); }
  ipc::Nanoseconds arm() override;

 private:
  bool take(const ipc::NoteLine::Received& note, PortEvents& events);
  void deliver(const ipc::NoteLine::Received& note, PortEvents& events);
  bool may_stage(ProcessName peer) const;
  void give_way(bool waiting);

  SidecarTie& tie_;
  ipc::SidecarLane& shared_;
  ipc::Descriptor eventfd_;
  ipc::NoteLine line_;
  PayloadWriter stager_;
  std::array<ProcessName, ipc::Passage::slot_count> staged_for_{};
  std::set<ProcessName> congested_;
  std::optional<ProcessName> delivering_;  // until the host disconnects it
};

}  // namespace weft

// GuestPort shows one lane's ports of all circles as a single port, whose peers are the aliases of far guests.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "ipc/descriptor.hpp"
#include "kernel/guest/guest.hpp"
#include "kernel/host/transport.hpp"

namespace weft {

// Used under its lane's lock. Frames leave through the circle of a guest's latest meeting, and may come through any.
class GuestPort final : public Port, PortEvents {
 public:
  explicit GuestPort(JobId job) : job_(job) {}

  // False, with errno set, if the port cannot be waited on.
  bool add(Port& port);
  // No route may lead through it.
  void remove(Port& port);

  // Says whether the guest had another route.
  bool route(Guest& guest, Port& port, std::string_view address);
  void forget(const Guest& guest);
  Guest& guest(Rank alias) const { return *routes_.at(alias).guest; }

  void introduce(ProcessName alias, std::string_view address) override;
  weft_outcome post(ProcessName alias, const weft_frame& frame) override;
  void disconnect(ProcessName alias) override;
  int poll(PortEvents& events) override;
  int descriptor() const override { return descriptors_.get(); }
  ipc::Nanoseconds arm() override;

 private:
  struct Route {
    Guest* guest;
    Port* port;
    std::string address;
  };

  weft_landing arrived(ProcessName peer, std::span<const std::byte> head, std::uint32_t payload_size) override;
  void landed(ProcessName peer, std::uint64_t token) override;
  void sent(ProcessName peer, std::uint64_t token) override;
  void broken(ProcessName peer, std::string_view cause) override;
  bool has_place(ProcessName peer, std::span<const std::byte> head, std::uint32_t payload_size) override;

  // Has a rank that no link takes, if the peer is no guest.
  ProcessName alias_of(ProcessName peer) const;

  JobId job_;
  std::vector<Port*> ports_;
  ipc::Descriptor descriptors_;  // an epoll of the ports' own
  std::unordered_map<Rank, Route> routes_;
  std::map<ProcessName, Rank> aliases_;
  // During a poll.
  Port* polled_ = nullptr;
  PortEvents* events_ = nullptr;
};

}  // namespace weft

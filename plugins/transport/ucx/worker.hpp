// Worker is a UCP worker as an endpoint. A message is an active message. A lent payload is the data of one whose header
// is its escort, so UCX chooses its protocol and caches its registration.
#pragma once

#include <ucp/api/ucp.h>

#include <list>
#include <vector>

#include "plugins/transport/fabric/endpoint.hpp"
#include "plugins/transport/fabric/pool.hpp"

namespace weft::ucx {

// Throws "UCX cannot ATTEMPT: STATUS" for an error.
void require(ucs_status_t status, const std::string& attempt);

class Worker final : public fabric::Endpoint {
 public:
  // Whether UCX keeps a message for which it has no room, or refuses it.
  enum class Sending : std::uint32_t { queued = 0, at_once = UCP_OP_ATTR_FLAG_FORCE_IMM_CMPL };

  Worker(ucp_context_h context, fabric::Listener& listener, Sending sending)
      : context_(context), listener_(listener), sending_(static_cast<std::uint32_t>(sending)) {}
  Worker(const Worker&) = delete;
  ~Worker() override;

  std::string open() override;
  void shut() override;
  std::unique_ptr<fabric::Route> reach(std::string_view address) override;
  bool send(fabric::Route& route, fabric::Parts message) override;
  bool is_sending() const override { return !operations_.taken().empty(); }
  unsigned poll() override { return ucp_worker_progress(worker_); }
  int descriptor() const override { return descriptor_; }
  ipc::Nanoseconds arm() override { return ucp_worker_arm(worker_) == UCS_OK ? WEFT_NO_DEADLINE : 0; }

  weft_outcome lend(fabric::Route& route, fabric::Parts message, const fabric::Cargo& cargo,
                    fabric::Transfer& transfer) override;
  weft_outcome fetch(const fabric::Cargo& cargo, void* place, fabric::Transfer& transfer) override;
  void refuse(const fabric::Cargo& cargo) override;

  weft_region* expose(void* base, std::uint64_t size, void* key) override;
  void withdraw(weft_region* region) override;
  weft_outcome access(fabric::Route& route, const fabric::Access& access, fabric::Transfer& transfer) override;

 private:
  struct Connection;
  struct Line {
    std::string address;
    ucp_ep_h endpoint = nullptr;
    Connection* user = nullptr;
    bool failed = false;
  };
  using Lines = std::list<Line>;
  struct Operation {
    Worker* worker = nullptr;
    fabric::Transfer* transfer = nullptr;
    std::vector<std::byte> bytes;  // a message, or an atomic's operand. It only grows
    std::list<Operation>::iterator position;
  };

  static void close(Lines& lines, Lines::iterator line);
  static ucs_status_t on_message(void* self, const void* header, std::size_t header_size, void* data, std::size_t size,
                                 const ucp_am_recv_param_t* details);
  static void on_completion(void* request, ucs_status_t status, void* operation);

  Operation& begin(fabric::Transfer* transfer, fabric::Parts bytes, ucp_request_param_t& params);
  weft_outcome note_begun(Operation& operation, ucs_status_ptr_t request, fabric::Route* route);
  weft_outcome note_unfinished(fabric::Transfer* transfer, ucs_status_ptr_t request, fabric::Route* route);
  ucs_status_ptr_t start(Connection& connection, const fabric::Access& access, Operation& operation,
                         ucp_request_param_t& params);

  ucp_context_h context_;
  fabric::Listener& listener_;
  const std::uint32_t sending_;
  ucp_worker_h worker_ = nullptr;
  int descriptor_ = -1;
  bool shutting_ = false;
  void* arriving_ = nullptr;  // the cargo of the message that is being received, unless that has been refused
  Lines lines_;
  Lines idle_lines_;
  fabric::Pool<Operation> operations_;
  std::vector<ucp_mem_h> regions_;
};

}  // namespace weft::ucx

// Port is a reliable, unconnected libfabric endpoint with a domain of its own. Messages are untagged, and go through
// its own buffers. A lent payload is a tagged message, so the provider chooses its protocol.
//
// port.cpp opens, polls and shuts it, and operations.cpp has what it is asked to do.
#pragma once

#include <rdma/fi_endpoint.h>

#include <deque>
#include <map>
#include <vector>

#include "plugins/transport/fabric/endpoint.hpp"
#include "plugins/transport/fabric/pool.hpp"
#include "plugins/transport/ofi/domain.hpp"

struct weft_region {
  void* base;
  std::uint64_t size;
  std::uint64_t key;
  weft::ofi::Owned<fid_mr> registration;
};

namespace weft::ofi {

class Port final : public fabric::Endpoint {
 public:
  Port(const weft_host& host, const fi_info& info, fabric::Listener& listener, fabric::Network::Use use);
  Port(const Port&) = delete;
  ~Port() override { shut(); }

  std::string open() override;
  void shut() override;
  std::unique_ptr<fabric::Route> reach(std::string_view address) override;
  bool send(fabric::Route& route, fabric::Parts message) override;
  bool is_sending() const override { return !operations_.taken().empty(); }
  unsigned poll() override;
  int descriptor() const override { return descriptor_; }
  ipc::Nanoseconds arm() override;

  weft_outcome lend(fabric::Route& route, fabric::Parts message, const fabric::Cargo& cargo,
                    fabric::Transfer& transfer) override;
  weft_outcome join(fabric::Route& route, fabric::Parts message, fabric::ByteSpan payload,
                    fabric::Transfer& transfer) override;
  weft_outcome fetch(const fabric::Cargo& cargo, void* place, fabric::Transfer& transfer) override;
  void cancel(fabric::Transfer& transfer) override;
  void refuse(const fabric::Cargo& cargo) override;

  weft_region* expose(void* base, std::uint64_t size, void* key) override;
  void withdraw(weft_region* region) override;
  weft_outcome access(fabric::Route& route, const fabric::Access& access, fabric::Transfer& transfer) override;

 private:
  struct Destination final : fabric::Route {
    Destination(Port& port, fi_addr_t address) : port(port), address(address) {}
    Destination(const Destination&) = delete;
    ~Destination() override { port.forget(*this); }

    Port& port;
    fi_addr_t address;
    int postponed = 0;  // operations in the backlog
  };

  struct Operation {
    enum class Kind : std::uint8_t { receive, send, join, lend, fetch, write, read, atomic };

    fi_context2 context{};  // the provider's. It comes first, so that a completion leads here
    Kind kind = Kind::receive;
    Destination* destination = nullptr;
    fabric::Transfer* transfer = nullptr;
    void* data = nullptr;
    std::size_t size = 0;
    std::uint64_t tag = 0;      // or the key of an access, or the length of the message that a payload joins
    std::uint64_t address = 0;  // of an access
    fi_op atomic = FI_SUM;
    Owned<fid_mr> data_registration;
    std::unique_ptr<std::byte[]> buffer;  // for a message, or an atomic's three values
    Owned<fid_mr> buffer_registration;
    std::unique_ptr<std::byte[]> sink;  // for a payload that nobody wants
    std::list<Operation>::iterator position;
  };

  void open_queue();
  void open_endpoint();
  void forget(Destination& destination);
  bool retry_backlog();
  bool take_error();
  void complete(Operation& operation, std::size_t size, const char* failure);

  Operation& begin(Operation::Kind kind, fabric::Route* route, fabric::Transfer* transfer, void* data,
                   std::size_t size);
  bool prepare(Operation& operation);
  long issue(Operation& operation);
  long issue_atomic(Operation& operation);
  bool try_to_issue(Operation& operation);
  weft_outcome issue_or_refuse(Operation& operation);
  void issue_or_postpone(Operation& operation);
  void refuse_after_all(const Operation& cancelled);
  void end(Operation& operation);
  bool enrol(weft_region& region);

  const weft_host& host_;
  Info info_;
  Domain domain_;
  fabric::Listener& listener_;
  const std::size_t prefix_;  // the provider's room at the start of each message
  const bool registers_local_;
  std::size_t receive_count_;

  Owned<fid_av> addresses_;
  Owned<fid_cq> queue_;
  Owned<fid_ep> endpoint_;
  int descriptor_ = -1;
  std::map<std::string, fi_addr_t, std::less<>> known_;
  std::deque<Operation> receives_;
  fabric::Pool<Operation> operations_;
  std::deque<Operation*> backlog_;  // what the provider had no room for
  std::vector<std::byte> injected_;
  std::list<weft_region> regions_;
};

}  // namespace weft::ofi

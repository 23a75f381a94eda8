#include <rdma/fi_atomic.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

#include <algorithm>
#include <array>

#include "plugins/transport/ofi/port.hpp"

namespace weft::ofi {
namespace {

using fabric::Access;

constexpr std::uint64_t local_access = FI_SEND | FI_RECV | FI_READ | FI_WRITE;

struct Key {
  std::uint64_t key;
  std::uint64_t base;  // 0 if the provider takes offsets
};

// An atomic's buffer.
struct Values {
  std::uint64_t operand;
  std::uint64_t expected;
  std::uint64_t former;
};

void* descriptor_of(const Owned<fid_mr>& registration) {
  return registration ? fi_mr_desc(registration.get()) : nullptr;
}

}  // namespace

Port::Operation& Port::begin(Operation::Kind kind, fabric::Route* route, fabric::Transfer* transfer, void* data,
                             std::size_t size) {
  Operation& operation = operations_.take();
  operation.kind = kind;
  operation.destination = static_cast<Destination*>(route);
  operation.transfer = transfer;
  operation.data = data;
  operation.size = size;
  const bool buffered =
      kind == Operation::Kind::send || kind == Operation::Kind::join || kind == Operation::Kind::atomic;
  if (buffered && !operation.buffer) {
    operation.buffer = std::make_unique_for_overwrite<std::byte[]>(prefix_ + limits_.longest_message);
  }
  return operation;
}

void Port::end(Operation& operation) {
  operation.data_registration.reset();
  operation.sink.reset();
  operations_.give_back(operation);
}

// A card that can register no more is out of resources like any other.
bool Port::prepare(Operation& operation) {
  using enum Operation::Kind;
  const bool buffered = operation.kind == receive || operation.kind == send || operation.kind == atomic;
  Owned<fid_mr>& registration = buffered ? operation.buffer_registration : operation.data_registration;
  if (registration) return true;
  // Memory that is only sent may be read-only.
  const std::uint64_t access = operation.kind == lend ? FI_SEND : (operation.kind == write ? FI_WRITE : local_access);
  registration = domain_.enrol(buffered ? operation.buffer.get() : operation.data,
                               buffered ? prefix_ + limits_.longest_message : operation.size, access,
                               domain_.next_key(), endpoint_.get());
  return registration != nullptr;
}

long Port::issue(Operation& operation) {
  if (registers_local_ && !prepare(operation)) return -FI_EAGAIN;
  fid_ep* const endpoint = endpoint_.get();
  const fi_addr_t peer = operation.destination != nullptr ? operation.destination->address : FI_ADDR_UNSPEC;
  void* data = descriptor_of(operation.data_registration);
  void* const buffer = descriptor_of(operation.buffer_registration);
  switch (operation.kind) {
    case Operation::Kind::receive:
      return fi_recv(endpoint, operation.buffer.get(), operation.size, buffer, peer, &operation);
    case Operation::Kind::send:
      return fi_send(endpoint, operation.buffer.get(), operation.size, buffer, peer, &operation);
    case Operation::Kind::join: {
      const std::array<iovec, 2> parts{{{operation.buffer.get(), operation.tag}, {operation.data, operation.size}}};
      return fi_sendv(endpoint, parts.data(), nullptr, parts.size(), peer, &operation);
    }
    case Operation::Kind::lend:
      return fi_tsend(endpoint, operation.data, operation.size, data, peer, operation.tag, &operation);
    case Operation::Kind::fetch:
      return fi_trecv(endpoint, operation.data, operation.size, data, peer, operation.tag, 0, &operation);
    case Operation::Kind::read:
      return fi_read(endpoint, operation.data, operation.size, data, peer, operation.address, operation.tag,
                     &operation);
    case Operation::Kind::write: {
      const iovec source{operation.data, operation.size};
      const fi_rma_iov target{operation.address, operation.size, operation.tag};
      const fi_msg_rma message{&source, &data, 1, peer, &target, 1, &operation, 0};
      return fi_writemsg(endpoint, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE);
    }
    default: return issue_atomic(operation);
  }
}

long Port::issue_atomic(Operation& operation) {
  auto& values = *reinterpret_cast<Values*>(operation.buffer.get());
  void* const buffer = descriptor_of(operation.buffer_registration);
  const fi_datatype type = operation.size == sizeof(std::uint32_t) ? FI_UINT32 : FI_UINT64;
  const fi_addr_t peer = operation.destination->address;
  if (operation.atomic == FI_CSWAP) {
    return fi_compare_atomic(endpoint_.get(), &values.operand, 1, buffer, &values.expected, buffer, &values.former,
                             buffer, peer, operation.address, operation.tag, type, FI_CSWAP, &operation);
  }
  return fi_fetch_atomic(endpoint_.get(), &values.operand, 1, buffer, &values.former, buffer, peer, operation.address,
                         operation.tag, type, operation.atomic, &operation);
}

bool Port::try_to_issue(Operation& operation) {
  const long answer = issue(operation);
  if (answer == -FI_EAGAIN || answer == -FI_ENOMEM || (answer != 0 && operation.kind == Operation::Kind::receive)) {
    return false;
  }
  if (answer != 0) complete(operation, 0, fi_strerror(static_cast<int>(-answer)));
  return true;
}

weft_outcome Port::issue_or_refuse(Operation& operation) {
  if (try_to_issue(operation)) return WEFT_POSTED;
  end(operation);
  return WEFT_RETRY;
}

void Port::issue_or_postpone(Operation& operation) {
  if (try_to_issue(operation)) return;
  backlog_.push_back(&operation);
  if (operation.destination != nullptr) ++operation.destination->postponed;
}

void Port::complete(Operation& operation, std::size_t size, const char* failure) {
  if (operation.kind == Operation::Kind::receive) {
    if (failure == nullptr && size >= prefix_)
      listener_.receive({operation.buffer.get() + prefix_, size - prefix_}, {});
    return issue_or_postpone(operation);
  }
  if (operation.kind == Operation::Kind::fetch && failure == nullptr && size != operation.size) {
    failure = "a payload was cut short";
  }
  if (operation.kind == Operation::Kind::atomic && failure == nullptr) {
    std::memcpy(operation.data, operation.buffer.get() + offsetof(Values, former), operation.size);
  }
  if (operation.transfer != nullptr) {
    listener_.finish(*operation.transfer, failure);
  } else if (operation.destination != nullptr && failure != nullptr) {
    listener_.fail(*operation.destination, failure);
  }
  end(operation);
}

bool Port::send(fabric::Route& route, fabric::Parts message) {
  const auto& destination = static_cast<Destination&>(route);
  const std::size_t size = fabric::size_of(message);
  if (destination.postponed > 0) return false;
  if (size > limits_.longest_message) {
    listener_.fail(route, "a message is too long for the provider");
    return true;
  }
  if (size <= injected_.size()) {
    fabric::gather(message, injected_.data());
    const ssize_t answer = fi_inject(endpoint_.get(), injected_.data(), size, destination.address);
    if (answer == -FI_EAGAIN || answer == -FI_ENOMEM) return false;
    if (answer != 0) listener_.fail(route, fi_strerror(static_cast<int>(-answer)));
    return true;
  }
  Operation& operation = begin(Operation::Kind::send, &route, nullptr, nullptr, prefix_ + size);
  fabric::gather(message, operation.buffer.get() + prefix_);
  return issue_or_refuse(operation) != WEFT_RETRY;
}

weft_outcome Port::lend(fabric::Route& route, fabric::Parts message, const fabric::Cargo& cargo,
                        fabric::Transfer& transfer) {
  if (!send(route, message)) return WEFT_RETRY;
  Operation& operation =
      begin(Operation::Kind::lend, &route, &transfer, const_cast<std::byte*>(cargo.bytes), cargo.size);
  operation.tag = cargo.tag;
  issue_or_postpone(operation);
  return WEFT_POSTED;
}

weft_outcome Port::join(fabric::Route& route, fabric::Parts message, fabric::ByteSpan payload,
                        fabric::Transfer& transfer) {
  Operation& operation =
      begin(Operation::Kind::join, &route, &transfer, const_cast<std::byte*>(payload.data()), payload.size());
  operation.tag = fabric::size_of(message);
  fabric::gather(message, operation.buffer.get());
  return issue_or_refuse(operation);
}

weft_outcome Port::fetch(const fabric::Cargo& cargo, void* place, fabric::Transfer& transfer) {
  Operation& operation = begin(Operation::Kind::fetch, nullptr, &transfer, place, cargo.size);
  operation.tag = cargo.tag;
  issue_or_postpone(operation);
  return WEFT_POSTED;
}

void Port::cancel(fabric::Transfer& transfer) {
  const auto operation = std::ranges::find(operations_.taken(), &transfer, &Operation::transfer);
  if (operation == operations_.taken().end()) return;
  if (std::erase(backlog_, &*operation) == 0) return static_cast<void>(fi_cancel(&endpoint_->fid, &*operation));
  refuse_after_all(*operation);
  complete(*operation, 0, "it was given up");
}

void Port::refuse_after_all(const Operation& cancelled) {
  if (cancelled.kind != Operation::Kind::fetch || cancelled.transfer == nullptr) return;
  refuse({.size = static_cast<std::uint32_t>(cancelled.size), .tag = cancelled.tag});
}

// A payload that is never received would hold the provider's memory, and with some the sender's queue.
void Port::refuse(const fabric::Cargo& cargo) {
  // Some never come, and their receives must not fill the queue.
  const auto is_sink = [](const Operation& operation) { return operation.sink != nullptr; };
  if (std::ranges::count_if(operations_.taken(), is_sink) > static_cast<std::ptrdiff_t>(info_->rx_attr->size / 4)) {
    fi_cancel(&endpoint_->fid, &*std::ranges::find_if(operations_.taken(), is_sink));
  }
  auto sink = std::make_unique_for_overwrite<std::byte[]>(cargo.size);
  Operation& operation = begin(Operation::Kind::fetch, nullptr, nullptr, sink.get(), cargo.size);
  operation.sink = std::move(sink);
  operation.tag = cargo.tag;
  issue_or_postpone(operation);
}

bool Port::enrol(weft_region& region) {
  region.registration =
      domain_.enrol(region.base, region.size, FI_REMOTE_READ | FI_REMOTE_WRITE, region.key, endpoint_.get());
  return region.registration != nullptr;
}

weft_region* Port::expose(void* base, std::uint64_t size, void* key) {
  weft_region region{base, size, domain_.next_key()};
  if (!enrol(region)) return nullptr;
  const Key made{fi_mr_key(region.registration.get()),
                 domain_.has_mode(FI_MR_VIRT_ADDR) ? reinterpret_cast<std::uintptr_t>(base) : 0};
  std::memcpy(key, &made, sizeof made);
  return &regions_.emplace_front(std::move(region));
}

void Port::withdraw(weft_region* region) {
  regions_.erase(std::ranges::find(regions_, region, [](weft_region& each) { return &each; }));
}

weft_outcome Port::access(fabric::Route& route, const Access& access, fabric::Transfer& transfer) {
  const auto kind = access.kind == Access::Kind::atomic ? Operation::Kind::atomic
                    : access.kind == Access::Kind::read ? Operation::Kind::read
                                                        : Operation::Kind::write;
  Operation& operation = begin(kind, &route, &transfer, access.local, access.size);
  Key key{};
  std::memcpy(&key, access.key, sizeof key);
  operation.tag = key.key;
  operation.address = key.base + access.offset;
  if (kind == Operation::Kind::atomic) {
    operation.atomic =
        access.operation == WEFT_FETCH_ADD ? FI_SUM : (access.operation == WEFT_SWAP ? FI_ATOMIC_WRITE : FI_CSWAP);
    access.store(operation.buffer.get() + offsetof(Values, operand), access.operand);
    access.store(operation.buffer.get() + offsetof(Values, expected), access.expected);
  }
  return issue_or_refuse(operation);
}

}  // namespace weft::ofi

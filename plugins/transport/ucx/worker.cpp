#include "plugins/transport/ucx/worker.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>

#include "plugins/transport/fabric/greeting.hpp"

namespace weft::ucx {
namespace {

using fabric::Access;

constexpr unsigned message_id = 0;
// UCP queues without limit what a device has no room for, so this only bounds the memory of a flood.
constexpr std::uint32_t credits = 128;
// A copy of less costs less than a request that outlasts the call.
constexpr std::size_t shortest_lent = 2 << 10;
// With long segments UCX promises a longer header than it has room for.
constexpr std::size_t longest_escort = 2 << 10;
// With its escort it fits a segment of TCP.
constexpr std::size_t longest_at_once = 512 << 10;
constexpr std::size_t most_cached_keys = 256;
constexpr int polls_to_shut = 16;

struct Key {
  std::uint64_t serial;
  std::uint64_t base;
  std::byte packed[WEFT_LARGEST_KEY - 2 * sizeof(std::uint64_t)];
};

void forget(ucs_status_ptr_t request) {
  if (UCS_PTR_IS_PTR(request)) ucp_request_free(request);
}

}  // namespace

void require(ucs_status_t status, const std::string& attempt) {
  if (status != UCS_OK) throw std::runtime_error("UCX cannot " + attempt + ": " + ucs_status_string(status));
}

struct Worker::Connection final : fabric::Route {
  Connection(Worker& worker, Lines::iterator line) : worker(worker), line(line), endpoint(line->endpoint) {
    line->user = this;
  }
  Connection(const Connection&) = delete;
  ~Connection() override {
    line->user = nullptr;
    // UCX 1.13 may crash if both ends close a TCP connection that is not drained. Whole messages leave it fit for
    // reuse.
    worker.sending_ != 0 && !line->failed ? worker.idle_lines_.splice(worker.idle_lines_.end(), worker.lines_, line)
                                          : close(worker.lines_, line);
    forget_keys();
  }

  void forget_keys() {
    for (const auto& [serial, key] : std::exchange(keys, {})) ucp_rkey_destroy(key);
  }

  Worker& worker;
  Lines::iterator line;
  ucp_ep_h endpoint;
  std::map<std::uint64_t, ucp_rkey_h> keys;
};

Worker::~Worker() {
  shut();
  for (ucp_mem_h region : regions_) ucp_mem_unmap(context_, region);
}

std::string Worker::open() {
  shut();
  const ucp_worker_params_t params{UCP_WORKER_PARAM_FIELD_THREAD_MODE, UCS_THREAD_MODE_SERIALIZED};
  ucp_worker_h made = nullptr;
  require(ucp_worker_create(context_, &params, &made), "make a worker");
  worker_ = made;
  const ucp_am_handler_param_t handler{UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                                           UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG,
                                       message_id, UCP_AM_FLAG_WHOLE_MSG, on_message, this};
  require(ucp_worker_set_am_recv_handler(worker_, &handler), "receive active messages");
  require(ucp_worker_get_efd(worker_, &descriptor_), "wake a sleeper");
  ucp_worker_attr_t attributes{.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS | UCP_WORKER_ATTR_FIELD_MAX_AM_HEADER};
  require(ucp_worker_query(worker_, &attributes), "give an address");
  std::string address(reinterpret_cast<const char*>(attributes.address), attributes.address_length);
  ucp_worker_release_address(worker_, attributes.address);
  limits_ = {2 * WEFT_LARGEST_HEAD, credits, shortest_lent, sending_ != 0 ? longest_at_once : WEFT_LARGEST_PAYLOAD,
             std::min(attributes.max_am_header, longest_escort)};
  return address;
}

void Worker::shut() {
  if (worker_ == nullptr) return;
  // Connections finish closing in polls.
  shutting_ = true;
  for (int polls = 0; polls < polls_to_shut && poll() != 0;) ++polls;
  ucp_worker_destroy(std::exchange(worker_, nullptr));
  shutting_ = false;
  operations_.clear();
  idle_lines_.clear();
}

void Worker::close(Lines& lines, Lines::iterator line) {
  const ucp_request_param_t params{.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS, .flags = UCP_EP_CLOSE_FLAG_FORCE};
  forget(ucp_ep_close_nbx(line->endpoint, &params));
  lines.erase(line);
}

std::unique_ptr<fabric::Route> Worker::reach(std::string_view address) {
  for (auto next = idle_lines_.begin(); next != idle_lines_.end();) {
    const auto line = next++;
    if (line->failed) {
      close(idle_lines_, line);
    } else if (line->address == address) {
      lines_.splice(lines_.end(), idle_lines_, line);
      return std::make_unique<Connection>(*this, line);
    }
  }
  Lines made{{std::string(address)}};
  ucp_ep_params_t params{.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                                       UCP_EP_PARAM_FIELD_ERR_HANDLER};
  params.address = reinterpret_cast<const ucp_address_t*>(address.data());
  params.err_mode = UCP_ERR_HANDLING_MODE_PEER;
  params.err_handler.arg = &made.front();
  params.err_handler.cb = [](void* argument, ucp_ep_h /*endpoint*/, ucs_status_t status) {
    auto& line = *static_cast<Line*>(argument);
    line.failed = true;
    if (line.user != nullptr) line.user->worker.listener_.fail(*line.user, ucs_status_string(status));
  };
  require(ucp_ep_create(worker_, &params, &made.front().endpoint), "reach the peer");
  lines_.splice(lines_.begin(), made);
  return std::make_unique<Connection>(*this, lines_.begin());
}

Worker::Operation& Worker::begin(fabric::Transfer* transfer, fabric::Parts bytes, ucp_request_param_t& params) {
  Operation& operation = operations_.next();
  operation.worker = this;
  operation.transfer = transfer;
  if (operation.bytes.size() < fabric::size_of(bytes)) [[unlikely]] {
    operation.bytes.resize(fabric::size_of(bytes));
  }
  fabric::gather(bytes, operation.bytes.data());
  params.op_attr_mask |= UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA | UCP_OP_ATTR_FIELD_MEMORY_TYPE;
  params.cb.send = on_completion;
  params.user_data = &operation;
  params.memory_type = UCS_MEMORY_TYPE_HOST;
  return operation;
}

weft_outcome Worker::note_begun(Operation& operation, ucs_status_ptr_t request, fabric::Route* route) {
  return request == nullptr ? WEFT_DONE : note_unfinished(operation.transfer, request, route);
}

[[gnu::noinline]] weft_outcome Worker::note_unfinished(fabric::Transfer* transfer, ucs_status_ptr_t request,
                                                       fabric::Route* route) {
  if (UCS_PTR_IS_PTR(request)) {
    operations_.take();
    return WEFT_POSTED;
  }
  const ucs_status_t status = UCS_PTR_STATUS(request);
  if (route != nullptr && (status == UCS_ERR_NO_RESOURCE || status == UCS_ERR_NO_MEMORY)) return WEFT_RETRY;
  if (route != nullptr) static_cast<Connection*>(route)->line->failed = true;
  if (transfer != nullptr) {
    listener_.finish(*transfer, ucs_status_string(status));
  } else if (route != nullptr) {
    listener_.fail(*route, ucs_status_string(status));
  }
  return WEFT_POSTED;
}

// A message that fails does so with its connection, which is told.
void Worker::on_completion(void* request, ucs_status_t status, void* operation) {
  auto& done = *static_cast<Operation*>(operation);
  Worker& worker = *done.worker;
  if (done.transfer != nullptr && !worker.shutting_) {
    worker.listener_.finish(*done.transfer, status == UCS_OK ? nullptr : ucs_status_string(status));
  }
  worker.operations_.give_back(done);
  ucp_request_free(request);
}

[[gnu::flatten, gnu::hot]] bool Worker::send(fabric::Route& route, fabric::Parts message) {
  ucp_request_param_t params{.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS | sending_, .flags = UCP_AM_SEND_FLAG_EAGER};
  Operation& operation = begin(nullptr, message, params);
  ucs_status_ptr_t request = ucp_am_send_nbx(static_cast<Connection&>(route).endpoint, message_id, nullptr, 0,
                                             operation.bytes.data(), fabric::size_of(message), &params);
  return note_begun(operation, request, &route) != WEFT_RETRY;
}

weft_outcome Worker::lend(fabric::Route& route, fabric::Parts message, const fabric::Cargo& cargo,
                          fabric::Transfer& transfer) {
  ucp_request_param_t params{.op_attr_mask = sending_};
  Operation& operation = begin(&transfer, message, params);
  ucs_status_ptr_t request =
      ucp_am_send_nbx(static_cast<Connection&>(route).endpoint, message_id, operation.bytes.data(),
                      fabric::size_of(message), cargo.bytes, cargo.size, &params);
  return note_begun(operation, request, &route);
}

ucs_status_t Worker::on_message(void* self, const void* header, std::size_t header_size, void* data, std::size_t size,
                                const ucp_am_recv_param_t* details) {
  auto& worker = *static_cast<Worker*>(self);
  const bool remote = (details->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) != 0;
  const auto* const bytes = static_cast<const std::byte*>(data);
  if (worker.shutting_ || size > WEFT_LARGEST_PAYLOAD || (remote && (header_size == 0 || size == 0))) return UCS_OK;
  if (header_size == 0) {
    worker.listener_.receive({bytes, size}, {});
    return UCS_OK;
  }
  worker.arriving_ = remote ? data : nullptr;
  worker.listener_.receive({static_cast<const std::byte*>(header), header_size},
                           {remote ? nullptr : bytes, worker.arriving_, static_cast<std::uint32_t>(size)});
  return std::exchange(worker.arriving_, nullptr) != nullptr ? UCS_INPROGRESS : UCS_OK;
}

weft_outcome Worker::fetch(const fabric::Cargo& cargo, void* place, fabric::Transfer& transfer) {
  ucp_request_param_t params{};
  Operation& operation = begin(&transfer, {}, params);
  params.cb.recv_am = [](void* request, ucs_status_t status, std::size_t /*size*/, void* argument) {
    on_completion(request, status, argument);
  };
  if (cargo.handle == nullptr) return note_begun(operation, UCS_STATUS_PTR(UCS_ERR_INVALID_PARAM), nullptr);
  return note_begun(operation, ucp_am_recv_data_nbx(worker_, cargo.handle, place, cargo.size, &params), nullptr);
}

void Worker::refuse(const fabric::Cargo& cargo) {
  if (cargo.handle == arriving_) {
    arriving_ = nullptr;
  } else if (cargo.handle != nullptr) {
    ucp_am_data_release(worker_, cargo.handle);
  }
}

weft_region* Worker::expose(void* base, std::uint64_t size, void* key) {
  const ucp_mem_map_params_t params{UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH, base, size};
  ucp_mem_h region = nullptr;
  if (ucp_mem_map(context_, &params, &region) != UCS_OK) return nullptr;
  regions_.push_back(region);
  Key made{fabric::random_word(), reinterpret_cast<std::uintptr_t>(base)};
  void* packed = nullptr;
  std::size_t packed_size = 0;
  const bool fits =
      ucp_rkey_pack(context_, region, &packed, &packed_size) == UCS_OK && packed_size <= sizeof made.packed;
  if (fits) std::memcpy(made.packed, packed, packed_size);
  if (packed != nullptr) ucp_rkey_buffer_release(packed);
  std::memcpy(key, &made, sizeof made);
  if (!fits) withdraw(reinterpret_cast<weft_region*>(region));
  return fits ? reinterpret_cast<weft_region*>(region) : nullptr;
}

void Worker::withdraw(weft_region* region) {
  // UCX may give the same handle for the same memory twice.
  regions_.erase(std::ranges::find(regions_, reinterpret_cast<ucp_mem_h>(region)));
  ucp_mem_unmap(context_, reinterpret_cast<ucp_mem_h>(region));
}

weft_outcome Worker::access(fabric::Route& route, const Access& access, fabric::Transfer& transfer) {
  auto& connection = static_cast<Connection&>(route);
  // Nothing tells when a peer withdraws a region.
  if (connection.keys.size() > most_cached_keys && operations_.taken().empty()) connection.forget_keys();
  ucp_request_param_t params{};
  Operation& operation = begin(&transfer, {fabric::bytes_of(access.operand)}, params);
  return note_begun(operation, start(connection, access, operation, params), &route);
}

ucs_status_ptr_t Worker::start(Connection& connection, const Access& access, Operation& operation,
                               ucp_request_param_t& params) {
  Key key;
  std::memcpy(&key, access.key, sizeof key);
  auto known = connection.keys.find(key.serial);
  if (known == connection.keys.end()) {
    ucp_rkey_h unpacked = nullptr;
    const ucs_status_t status = ucp_ep_rkey_unpack(connection.endpoint, key.packed, &unpacked);
    if (status != UCS_OK) return UCS_STATUS_PTR(status);
    known = connection.keys.emplace(key.serial, unpacked).first;
  }
  const std::uint64_t address = key.base + access.offset;
  if (access.kind == Access::Kind::read) {
    return ucp_get_nbx(connection.endpoint, access.local, access.size, address, known->second, &params);
  }
  if (access.kind == Access::Kind::write) {
    const ucp_request_param_t unwatched{};
    ucs_status_ptr_t put =
        ucp_put_nbx(connection.endpoint, access.local, access.size, address, known->second, &unwatched);
    forget(put);
    return UCS_PTR_IS_ERR(put) ? put : ucp_ep_flush_nbx(connection.endpoint, &params);
  }
  // A compare-and-swap takes its new value from where it leaves the former one.
  const bool compares = access.operation == WEFT_COMPARE_SWAP;
  access.store(operation.bytes.data(), compares ? access.expected : access.operand);
  if (compares) access.store(access.local, access.operand);
  params.op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FIELD_REPLY_BUFFER;
  params.datatype = ucp_dt_make_contig(access.size);
  params.reply_buffer = access.local;
  const ucp_atomic_op_t code =
      compares ? UCP_ATOMIC_OP_CSWAP : (access.operation == WEFT_SWAP ? UCP_ATOMIC_OP_SWAP : UCP_ATOMIC_OP_ADD);
  return ucp_atomic_op_nbx(connection.endpoint, code, operation.bytes.data(), 1, address, known->second, &params);
}

}  // namespace weft::ucx

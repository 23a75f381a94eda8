#include "plugins/transport/ofi/port.hpp"

#include <dlfcn.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <stdexcept>

#include "plugins/transport/fabric/desk.hpp"

namespace weft::ofi {
namespace {

// A provider that can inject this much copies it once, and is slower with anything longer.
constexpr std::size_t least_useful_injection = 4 << 10;
// rxm's own buffers are of this size, and it sends a longer message in parts.
constexpr std::size_t longest_copied = 16 << 10;
// Over sockets a second message costs more than a copy of up to 256 KiB.
constexpr std::size_t longest_joined = 257 << 10;
constexpr std::size_t shortest_lent = 8 << 10;
// Receives are used in turn, and should stay in the cache.
constexpr std::size_t most_posted_bytes = 512 << 10;
constexpr std::size_t fewest_posted = 8;
constexpr std::size_t longest_greeting = 2 << 10;
// So many peers can fill their credit before the provider's queues are full.
constexpr std::size_t peers_per_queue = 32;
constexpr std::size_t desk_receives = 16;
constexpr std::size_t completions_per_poll = 16;

// The shm provider takes some signals with its first endpoint, only to remove its files. The host sees to those.
class KeptSignals {
 public:
  KeptSignals() {
    for (auto& [signal, action] : kept_) sigaction(signal, nullptr, &action);
  }
  KeptSignals(const KeptSignals&) = delete;
  ~KeptSignals() {
    for (const auto& [signal, action] : kept_) {
      struct sigaction present{};
      Dl_info object{};
      sigaction(signal, nullptr, &present);
      // The program may have set one of its own meanwhile.
      if (dladdr(reinterpret_cast<void*>(present.sa_sigaction), &object) != 0 &&
          std::string_view(object.dli_fname).find("fabric") != std::string_view::npos) {
        sigaction(signal, &action, nullptr);
      }
    }
  }

 private:
  std::array<std::pair<int, struct sigaction>, 4> kept_{{{SIGINT, {}}, {SIGBUS, {}}, {SIGSEGV, {}}, {SIGTERM, {}}}};
};

Info copy_of(const fi_info& info) {
  Info copy(fi_dupinfo(&info));
  if (!copy) throw std::bad_alloc();
  return copy;
}

}  // namespace

Port::Port(const weft_host& host, const fi_info& info, fabric::Listener& listener, fabric::Network::Use use)
    : host_(host),
      info_(copy_of(info)),
      domain_(*info_),
      listener_(listener),
      prefix_((info.mode & FI_MSG_PREFIX) != 0 ? info.ep_attr->msg_prefix_size : 0),
      registers_local_(domain_.has_mode(FI_MR_LOCAL)) {
  const bool desk = use == fabric::Network::Use::desk;
  const std::size_t depth = std::min(info.tx_attr->size, info.rx_attr->size);
  limits_.credits = std::clamp<std::size_t>(depth / peers_per_queue, 2, fabric::Limits::most_credits);
  limits_.joins = !desk && uses_sockets(info) && info.tx_attr->iov_limit > 1 && prefix_ == 0 && !registers_local_;
  const std::size_t injectable = info.tx_attr->inject_size;
  const std::size_t best =
      limits_.joins ? longest_joined : (injectable >= least_useful_injection ? injectable : longest_copied);
  limits_.longest_message = std::min(desk ? longest_greeting : best, info.ep_attr->max_msg_size - prefix_);
  limits_.longest_escort = limits_.longest_message;
  limits_.shortest_lent = shortest_lent;
  // The program's memory has no room for a prefix.
  limits_.longest_lent = prefix_ == 0 ? info.ep_attr->max_msg_size : 0;
  const std::size_t receives =
      std::min<std::size_t>(limits_.credits, std::max(most_posted_bytes / limits_.longest_message + 1, fewest_posted));
  receive_count_ = std::min(desk ? desk_receives : receives, info.rx_attr->size);
  injected_.resize(prefix_ == 0 ? std::min(info.tx_attr->inject_size, limits_.longest_message) : 0);
}

void Port::open_queue() {
  fi_cq_attr attributes{
      .size = info_->tx_attr->size + info_->rx_attr->size, .format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_FD};
  const auto open = [&](fid_cq** made) { return fi_cq_open(domain_.get(), &attributes, made, nullptr); };
  if (fid_cq* made = nullptr; open(&made) == 0) {
    queue_.reset(made);
    if (fi_control(&made->fid, FI_GETWAIT, &descriptor_) == 0) return;
  }
  descriptor_ = -1;
  attributes.wait_obj = FI_WAIT_NONE;
  queue_ = make<fid_cq>("open a completion queue", open);
}

void Port::open_endpoint() {
  // rxm reads its eager limit here, and refuses a peer with another.
  endpoint_ = make<fid_ep>("open an endpoint", [&](fid_ep** made) {
    int answer = 0;
    auto call = [&] { answer = fi_endpoint(domain_.get(), info_.get(), made, nullptr); };
    host_.with_environment(&host_, [](void* argument) { (*static_cast<decltype(call)*>(argument))(); }, &call);
    return answer;
  });
  require(fi_ep_bind(endpoint_.get(), &addresses_->fid, 0), "bind an address vector");
  require(fi_ep_bind(endpoint_.get(), &queue_->fid, FI_TRANSMIT | FI_RECV), "bind a completion queue");
  require(fi_enable(endpoint_.get()), "enable an endpoint");
}

std::string Port::open() {
  shut();
  const KeptSignals signals;
  fi_av_attr attributes{.type = info_->domain_attr->av_type};
  addresses_ = make<fid_av>("open an address vector",
                            [&](auto** made) { return fi_av_open(domain_.get(), &attributes, made, nullptr); });
  open_queue();
  open_endpoint();
  for (weft_region& region : regions_) {
    if (!region.registration && !enrol(region)) throw std::runtime_error("libfabric cannot register a window anew");
  }
  while (receives_.size() < receive_count_) {
    Operation& receive = receives_.emplace_back();
    receive.size = prefix_ + limits_.longest_message;
    receive.buffer = std::make_unique_for_overwrite<std::byte[]>(receive.size);
    issue_or_postpone(receive);
  }
  std::string address(WEFT_LARGEST_ADDRESS, '\0');
  std::size_t size = address.size();
  require(fi_getname(&endpoint_->fid, address.data(), &size), "give an address");
  address.resize(size);
  return address;
}

void Port::shut() {
  // Memory that is bound to an endpoint keeps it from closing, and other memory may be in use until it has.
  if (domain_.has_mode(FI_MR_ENDPOINT)) {
    for (weft_region& region : regions_) region.registration.reset();
    for (Operation& receive : receives_) receive.buffer_registration.reset();
    operations_.for_each([](Operation& operation) {
      operation.buffer_registration.reset();
      operation.data_registration.reset();
    });
  }
  endpoint_.reset();
  queue_.reset();
  addresses_.reset();
  known_.clear();
  backlog_.clear();
  receives_.clear();
  operations_.clear();
}

std::unique_ptr<fabric::Route> Port::reach(std::string_view address) {
  // Addresses are never removed: that is undefined while the provider still has anything under way to one.
  auto known = known_.find(address);
  if (known == known_.end()) {
    fi_addr_t inserted = FI_ADDR_NOTAVAIL;
    const int count = fi_av_insert(addresses_.get(), std::string(address).c_str(), 1, &inserted, 0, nullptr);
    require(count == 0 ? -FI_EADDRNOTAVAIL : count, "reach the peer");
    known = known_.emplace(address, inserted).first;
  }
  return std::make_unique<Destination>(*this, known->second);
}

void Port::forget(Destination& destination) {
  for (Operation* operation : std::exchange(backlog_, {})) {
    if (operation->destination == &destination) {
      operation->destination = nullptr;
      complete(*operation, 0, "it was given up");
    } else {
      backlog_.push_back(operation);
    }
  }
  for (Operation& operation : operations_.taken()) {
    if (operation.destination == &destination) operation.destination = nullptr;
  }
}

unsigned Port::poll() {
  std::array<fi_cq_msg_entry, completions_per_poll> entries;
  const ssize_t count = fi_cq_read(queue_.get(), entries.data(), entries.size());
  for (ssize_t index = 0; index < count; ++index) {
    complete(*static_cast<Operation*>(entries[index].op_context), entries[index].len, nullptr);
  }
  const bool moved = count > 0 || (count == -FI_EAVAIL && take_error());
  return (!backlog_.empty() && retry_backlog()) || moved;
}

bool Port::take_error() {
  fi_cq_err_entry entry{};
  if (fi_cq_readerr(queue_.get(), &entry, 0) <= 0) return false;
  // That of an injected message has no context. Its session finds it missing.
  auto* const operation = static_cast<Operation*>(entry.op_context);
  if (operation == nullptr) return true;
  if (std::abs(entry.err) == FI_ECANCELED) refuse_after_all(*operation);
  complete(*operation, 0, fi_strerror(std::abs(entry.err)));
  return true;
}

bool Port::retry_backlog() {
  const std::size_t before = backlog_.size();
  for (std::size_t left = before; left > 0; --left) {
    Operation& operation = *backlog_.front();
    backlog_.pop_front();
    if (operation.destination != nullptr) --operation.destination->postponed;
    issue_or_postpone(operation);
  }
  return backlog_.size() < before;
}

ipc::Nanoseconds Port::arm() {
  fid* queue = &queue_->fid;
  if (descriptor_ >= 0 && fi_trywait(domain_.fabric(), &queue, 1) != FI_SUCCESS) return 0;
  return backlog_.empty() ? WEFT_NO_DEADLINE : fabric::retry_period;
}

}  // namespace weft::ofi

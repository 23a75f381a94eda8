#include "plugins/transport/fabric/desk.hpp"

#include <sched.h>
#include <sys/eventfd.h>

#include <cerrno>
#include <stdexcept>
#include <system_error>

namespace weft::fabric {
namespace {

// A greeting that has not left by then is of no more use.
constexpr ipc::Nanoseconds greeting_timeout = 10 * ipc::second;
constexpr ipc::Nanoseconds time_for_farewells = 5 * ipc::millisecond;
// A flood of greetings must not keep a lane from its frames.
constexpr int polls_per_turn = 64;

}  // namespace

Desk::Desk(Network& network, const weft_transport_setup& setup)
    : self_(setup.self),
      secret_(std::to_array(setup.secret)),
      mailboxes_(setup.lanes),
      endpoint_(network.make_endpoint(*this, Network::Use::desk)) {
  for (Mailbox& mailbox : mailboxes_) {
    mailbox.bell = ipc::above_standard_streams(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (!mailbox.bell) throw std::system_error(errno, std::generic_category(), "cannot make an eventfd");
  }
  own_ = {random_word(), endpoint_->open()};
  if (address().size() > WEFT_LARGEST_ADDRESS) {
    throw std::runtime_error("its address is too long. Have it use fewer devices");
  }
}

void Desk::send(weft_peer peer, const Whereabouts& to, Greeting greeting) {
  greeting.fields.sender = self_;
  greeting.fields.addressee = to.incarnation;
  greeting.from = own_;
  const std::lock_guard lock(mutex_);
  const auto [entry, made] = contacts_.try_emplace({peer, to.incarnation});
  Contact& contact = entry->second;
  try {
    if (made) (contact.route = endpoint_->reach(to.desk))->owner = &contact;
  } catch (const std::runtime_error& failure) {
    contact.failure = failure.what();
  }
  if (contact.unsent.empty()) contact.deadline = ipc::now() + greeting_timeout;
  contact.unsent.push_back(greeting.encode(secret_));
  flush(contact);
}

void Desk::forget(weft_peer peer) {
  const std::lock_guard lock(mutex_);
  contacts_.erase(contacts_.lower_bound({peer, 0}), contacts_.upper_bound({peer, UINT64_MAX}));
}

void Desk::flush(Contact& contact) {
  while (contact.failure.empty() && !contact.unsent.empty()) {
    if (!endpoint_->send(*contact.route, {std::as_bytes(std::span(contact.unsent.front()))})) {
      if (ipc::now() > contact.deadline) contact.failure = "no connection could be made";
      break;
    }
    contact.unsent.pop_front();
    contact.deadline = ipc::now() + greeting_timeout;
  }
  unsettled_ |= !contact.unsent.empty() || !contact.failure.empty();
}

void Desk::flush() {
  if (!std::exchange(unsettled_, false)) return;
  for (auto entry = contacts_.begin(); entry != contacts_.end();) {
    auto& [name, contact] = *entry;
    flush(contact);
    for (std::uint32_t lane = 0; lane < mailboxes_.size() && !contact.failure.empty(); ++lane) {
      deliver(lane, {{Greeting::Kind::unreachable, lane, name.first}, {name.second}, contact.failure});
    }
    entry = contact.failure.empty() ? std::next(entry) : contacts_.erase(entry);
  }
}

ipc::Nanoseconds Desk::serve() {
  const std::lock_guard lock(mutex_);
  ipc::Nanoseconds wait = 0;
  for (int polls = 0; wait == 0 && polls < polls_per_turn; ++polls) {
    const bool moved = endpoint_->poll() != 0;
    flush();
    if (!moved) wait = endpoint_->arm();
  }
  return unsettled_ ? std::min(wait, retry_period) : wait;
}

void Desk::close() {
  if (!endpoint_) return;
  const ipc::Nanoseconds deadline = ipc::now() + time_for_farewells;
  for (; (unsettled_ || endpoint_->is_sending()) && ipc::now() < deadline; sched_yield()) serve();
  contacts_.clear();
  endpoint_.reset();
}

void Desk::receive(ByteSpan message, const Cargo& cargo) {
  if (cargo.handle != nullptr) endpoint_->refuse(cargo);
  auto greeting = Greeting::decode({reinterpret_cast<const char*>(message.data()), message.size()}, secret_);
  if (!greeting || greeting->fields.addressee != own_.incarnation || greeting->fields.lane >= mailboxes_.size()) return;
  const weft_peer sender = greeting->fields.sender;
  for (auto entry = contacts_.lower_bound({sender, 0}); entry != contacts_.end() && entry->first.first == sender;
       ++entry) {
    if (entry->first.second == greeting->from.incarnation) continue;
    entry->second.failure = "its transport has been replaced";
    unsettled_ = true;
  }
  const std::uint32_t lane = greeting->fields.lane;
  deliver(lane, std::move(*greeting));
}

void Desk::fail(Route& route, const char* cause) {
  static_cast<Contact*>(route.owner)->failure = cause;
  unsettled_ = true;
}

void Desk::deliver(std::uint32_t lane, Greeting greeting) {
  Mailbox& mailbox = mailboxes_[lane];
  mailbox.mail.push_back(std::move(greeting));
  if (!mailbox.full.exchange(true)) eventfd_write(mailbox.bell.get(), 1);
}

std::vector<Greeting> Desk::collect(std::uint32_t lane) {
  const std::lock_guard lock(mutex_);
  mailboxes_[lane].full = false;
  return std::exchange(mailboxes_[lane].mail, {});
}

}  // namespace weft::fabric

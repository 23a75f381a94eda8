#include "kernel/link/remote_access.hpp"

#include <vector>

#include "kernel/link/switchboard.hpp"

namespace weft::link {

RemoteAccess::Region RemoteAccess::expose(void* base, Bytes size) {
  const Region region{++serial_};
  regions_.emplace(region, Exposed{base, size});
  return region;
}

std::optional<RegionKey> RemoteAccess::key_of(Region region) {
  Exposed& exposed = regions_.at(region);
  if (exposed.registered == nullptr && exposed.size > 0 && offered()) {
    exposed.key = {.epoch = epoch_, .size = exposed.size};
    exposed.registered = port_->expose(exposed.base, exposed.size, exposed.key.bytes.data());
    board_.rouse();
  }
  return exposed.registered != nullptr ? std::optional(exposed.key) : std::nullopt;
}

void RemoteAccess::withdraw(Region region) {
  const auto exposed = regions_.extract(region);
  if (exposed.mapped().registered != nullptr) port_->withdraw(exposed.mapped().registered);
}

AccessOutcome RemoteAccess::start(Rank peer, const RegionKey& key, const Access& access) {
  // A key from the future is that of a peer which has committed a swap sooner.
  if (paused_ || key.epoch > epoch_) return AccessOutcome::retry;
  if (key.epoch != epoch_ || !offered()) return AccessOutcome::stale;
  Link& link = board_.link(peer);
  if (link.ended()) return AccessOutcome::stale;
  if (!link.is_open()) return AccessOutcome::retry;

  const std::uint64_t token = token_mark | ++serial_;
  const auto entry = posted_.emplace(token, Posted{peer, access.watcher, access.token}).first;
  const weft_remote_access plain{key.bytes.data(),
                                 static_cast<std::uint64_t>(access.offset),
                                 access.local,
                                 static_cast<std::uint64_t>(access.size),
                                 token,
                                 WEFT_HOST_MEMORY};
  const ProcessName name{board_.job_, peer};
  const weft_outcome outcome = access.kind == Access::Kind::write ? port_->write(name, plain)
                               : access.kind == Access::Kind::read
                                   ? port_->read(name, plain)
                                   : port_->atomic(name, plain, access.operation, access.operand, access.expected);
  board_.rouse();
  if (outcome != WEFT_POSTED) posted_.erase(entry);
  if (outcome == WEFT_RETRY) return AccessOutcome::retry;
  (access.kind == Access::Kind::write ? board_.figures_.bytes_sent : board_.figures_.bytes_received) += access.size;
  return outcome == WEFT_DONE ? AccessOutcome::done : AccessOutcome::posted;
}

void RemoteAccess::attach(Port* port, Epoch epoch) {
  for (auto& [region, exposed] : regions_) {
    if (exposed.registered != nullptr) port_->withdraw(std::exchange(exposed.registered, nullptr));
  }
  port_ = port;
  if (std::exchange(epoch_, epoch) != epoch) paused_ = false;
  lose(any_source);
}

void RemoteAccess::finish(std::uint64_t token, bool lost) {
  if (const auto entry = posted_.extract(token)) entry.mapped().watcher->access_ended(entry.mapped().token, lost);
}

void RemoteAccess::lose(Rank peer) {
  // A watcher may start others meanwhile.
  std::vector<std::uint64_t> tokens;
  for (const auto& [token, posted] : posted_) {
    if (peer == any_source || posted.peer == peer) tokens.push_back(token);
  }
  for (const std::uint64_t token : tokens) finish(token, true);
}

}  // namespace weft::link

#include "kernel/recovery/courier.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "kernel/messaging/active_port.hpp"
#include "kernel/messaging/sending.hpp"
#include "kernel/recovery/agreement.hpp"
#include "kernel/recovery/bulletin.hpp"
#include "kernel/recovery/burial.hpp"
#include "kernel/recovery/notices.hpp"

namespace weft {
namespace {

// A piece begins with its letter's subject, and with whether another piece follows.
constexpr std::size_t piece_head = 2;
constexpr std::size_t longest_text = single_frame_limit - piece_head;

constinit std::array<Courier*, lane_count> couriers{};

}  // namespace

// Lasts for as long as letters wait.
class Courier::Round final : public Operation {
 public:
  Result<> start(Lane& /*lane*/) override { return {}; }
  Progress advance(Lane& lane, Driver /*driver*/) override {
    Courier& courier = of(lane);
    const bool moved = courier.deliver_waiting();
    return courier.waiting_.empty() ? Progress::done : moved ? Progress::some : Progress::none;
  }
};

Courier& Courier::of(Lane& lane) {
  Courier*& courier = couriers[lane.index];
  if (courier == nullptr) courier = new Courier(lane);
  return *courier;
}

void Courier::send(Channel& to, Subject subject, std::string_view text, Urgent urgent) {
  Letter letter{to.process(), subject, std::string(text)};
  if (!waiting_.empty() || !deliver(to, letter)) {
    if (waiting_.empty()) {
      Request& round = lane_.requests.take(lane_, Request::Kind::operation);
      round.operation = new Round;
      round.flags.detached = true;
      round.children = 0;
      ++lane_.operations;
      lane_.schedule(round);
      lane_.watch();
    }
    waiting_.push_back(std::move(letter));
    ++to.transfers;
  }
  if (urgent == Urgent::yes) rouse(to);
}

bool Courier::try_to_send(Channel& to, Subject subject, std::string_view text) {
  Letter letter{to.process(), subject, std::string(text)};
  if (std::ranges::count(waiting_, letter.to, &Letter::to) == 0 && deliver(to, letter)) return true;
  rouse(to);
  return false;
}

void Courier::rouse(Channel& to) {
  if (to.remote() != nullptr) return;
  to.presence().asked = true;
  lane_.node.knock(to.process());
}

bool Courier::deliver(Channel& to, Letter& letter) {
  while (!letter.rest.empty() && !to.has_ended()) {
    const bool more = letter.rest.size() > longest_text;
    const std::string piece =
        std::string{static_cast<char>(letter.subject), static_cast<char>(more)} + letter.rest.substr(0, longest_text);
    if (!send_in_one_frame(to, {piece.data(), std::ssize(piece)}, {courier_context, Rank{0}, active_tag})) return false;
    letter.rest.erase(0, longest_text);
  }
  return true;
}

bool Courier::deliver_waiting() {
  std::set<ProcessName> full;  // the pieces of two letters must not mix
  return waiting_.remove_if([&](Letter& letter) {
    Channel* const to = existing_channel(lane_, letter.to);
    if (to == nullptr) return true;
    if (full.contains(letter.to) || !deliver(*to, letter)) {
      full.insert(letter.to);
      return false;
    }
    --to->transfers;
    return true;
  }) > 0;
}

void Courier::hear(Channel& from, std::string_view piece) {
  if (piece.size() < piece_head) return;
  const auto text = arriving_.try_emplace(from.process()).first;
  text->second += piece.substr(piece_head);
  if (piece[1] != 0) return;
  const std::string letter = std::move(arriving_.extract(text).mapped());
  switch (static_cast<Subject>(piece[0])) {
    case Subject::agreement: return Agreement::hear(lane_, from, letter);
    case Subject::mishaps: return hear_mishaps(lane_, letter);
    case Subject::subscription: return add_subscriber(lane_, from);
  }
}

}  // namespace weft

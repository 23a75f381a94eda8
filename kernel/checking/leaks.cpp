#include "kernel/checking/leaks.hpp"

#include <algorithm>

#include "kernel/control/warning.hpp"
#include "kernel/diagnosis/needs.hpp"
#include "kernel/messaging/under_lanes.hpp"

namespace weft {
namespace {

constexpr std::size_t most_lines = 8;

std::string describe(const Need& need) {
  const std::string peer = need.peer_in_team < 0 ? "any rank" : fmt::format("rank {}", need.peer_in_team);
  const std::string tag = need.tag < 0 ? "any tag" : fmt::format("tag {}", need.tag);
  const std::string where =
      !need.team ? "" : " on " + (need.team->name.empty() ? unnamed_communicator : need.team->name);
  switch (need.kind) {
    case WEFT__ACCOUNT__NEED__KIND__SEND:
      return fmt::format("a send of {} bytes to {} with {}{}", need.bytes, peer, tag, where);
    case WEFT__ACCOUNT__NEED__KIND__RECEIVE: return fmt::format("a receive from {} with {}{}", peer, tag, where);
    case WEFT__ACCOUNT__NEED__KIND__MESSAGE:
      return fmt::format("a message of {} bytes from {} with {}{}", need.bytes, peer, tag, where);
    case WEFT__ACCOUNT__NEED__KIND__COLLECTIVE: return fmt::format("the {}{}", need.collective, where);
    case WEFT__ACCOUNT__NEED__KIND__GENERALIZED: return "a generalized request";
    default: return "an operation" + where;
  }
}

// Folds those that are alike, and stops describing when it has enough kinds.
class Listing {
 public:
  void add(auto describe_one) {
    ++total_;
    if (lines_.size() == most_lines) return;
    std::string line = describe_one();
    const auto found = std::ranges::find(lines_, line, &Line::first);
    found != lines_.end() ? void(++found->second) : void(lines_.emplace_back(std::move(line), 1));
  }

  void print(std::string_view verb, std::string_view noun) const {
    if (total_ == 0) return;
    std::string text = fmt::format("rank {}: check: {} {} {}{}:", number(joined_job()->self.rank), verb, total_, noun,
                                   total_ == 1 ? "" : "s");
    std::int64_t listed = 0;
    for (const auto& [line, times] : lines_) {
      text += "\n  " + line + (times > 1 ? fmt::format(" ({} times)", times) : "");
      listed += times;
    }
    warn(listed < total_ ? fmt::format("{}\n  and {} more", text, total_ - listed) : text);
  }

 private:
  using Line = std::pair<std::string, std::int64_t>;

  std::vector<Line> lines_;
  std::int64_t total_ = 0;
};

std::string describe_leak(const Request& request) {
  Need need = need_of(request);
  const bool is_transfer = request.flags.kind == Request::Kind::send || request.flags.kind == Request::Kind::receive;
  if (is_transfer && request.flags.persistent) {
    need.peer_in_team = number(request.peer);
    need.tag = number(request.tag);
  }
  const char* const fault = request.flags.kind == Request::Kind::message ? "probed, but not received"
                            : request.flags.inactive                     ? "persistent, and not freed"
                            : request.done()                             ? "done, but not waited for"
                                                                         : "still pending";
  return fmt::format("{}: {}", describe(need), fault);
}

}  // namespace

void list_leaked_requests() {
  Listing requests;
  under_each_lane([&](Lane& lane) {
    lane.requests.for_each([&](const Request& request) {
      if (is_held(request) && !request.flags.detached) requests.add([&] { return describe_leak(request); });
    });
  });
  requests.print("the program has leaked", "request");
}

void list_unreceived_messages() {
  const std::vector<Ref<Communicator>> live = live_communicators();
  std::vector<Context> of_sessions;
  for (const Ref<Communicator>& comm : live) {
    if (comm->session() != nullptr) of_sessions.push_back(comm->context());
  }
  Listing messages;
  under_each_lane([&](Lane& lane) {
    lane.kept.for_each([&](const Message& message) {
      if (!is_programs(message) || std::ranges::count(of_sessions, message.envelope.context) > 0) return;
      messages.add([&] { return describe(need_of(message, live)); });
    });
  });
  messages.print("the program has not received", "message");
}

}  // namespace weft

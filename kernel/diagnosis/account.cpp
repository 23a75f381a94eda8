#include "kernel/diagnosis/account.hpp"

#include <algorithm>
#include <deque>

#include "ipc/message.hpp"
#include "kernel/diagnosis/call_site.hpp"
#include "kernel/diagnosis/needs.hpp"
#include "kernel/messaging/under_lanes.hpp"

namespace weft {
namespace {

// With these, the account of a rank with one waiting thread takes about half a packet at most.
constexpr std::size_t most_alternatives = 12;
constexpr std::size_t most_listed = 6;
constexpr std::size_t most_counts = 48;

// The first few needs of a list, as a repeated field.
class NeedList {
 public:
  explicit NeedList(std::size_t most) : most_(most) {}

  // `make` is only called while there is room.
  void add(auto make) {
    if (needs_.size() < most_) {
      needs_.push_back(make());
    } else {
      ++more_;
    }
  }
  const std::vector<Need>& needs() const { return needs_; }

  // The fields are valid while this list is.
  void show(Weft__Account__Need**& needs, std::size_t& count, std::int64_t& more) {
    for (Need& need : needs_) encoded_.push_back(encode(need));
    pointers_ = ipc::pointers_to(encoded_);
    needs = pointers_.data();
    count = pointers_.size();
    more = more_;
  }

 private:
  Weft__Account__Need encode(Need& need) {
    Weft__Account__Need fields = WEFT__ACCOUNT__NEED__INIT;
    fields.kind = need.kind;
    fields.peer = need.peer;
    fields.peer_in_team = need.peer_in_team;
    fields.tag = need.tag;
    fields.bytes = need.bytes;
    fields.matched = need.matched;
    fields.collective = const_cast<char*>(need.collective);
    fields.ordinal = need.ordinal;
    fields.root = need.root;
    if (!need.team) return fields;
    Weft__Account__Team team = WEFT__ACCOUNT__TEAM__INIT;
    team.context = number(need.team->context);
    team.first_member = need.team->first_member;
    team.name = ipc::bytes_field(need.team->name);
    team.size = need.team->size;
    team.runs = need.team->runs.data();
    team.n_runs = need.team->runs.size();
    fields.team = &teams_.emplace_back(team);
    return fields;
  }

  std::size_t most_;
  std::int64_t more_ = 0;
  std::vector<Need> needs_;
  std::deque<Weft__Account__Team> teams_;
  std::vector<Weft__Account__Need> encoded_;
  std::vector<Weft__Account__Need*> pointers_;
};

class Survey {
 public:
  void list_needs(Awaited awaited) {
    if (const auto* request = awaited.as<Request>()) add_need(*request);
    if (const auto* probe = awaited.as<Awaited::Probe>()) needs.add([&] { return need_of(*probe); });
    if (const auto* crew = awaited.as<Engagement>()) needs.add([&] { return need_of(*crew, communicators_); });
    if (const auto* alternatives = awaited.as<Awaited::Alternatives>()) {
      for (const MPI_Request handle : alternatives->handles) {
        const Request* request = RequestPool::find(reinterpret_cast<std::uintptr_t>(handle));
        if (request != nullptr && !request->done()) add_need(*request);
      }
    }
  }

  void list_other_requests(NeedList& list) {
    std::ranges::sort(awaited_);
    under_each_lane([&](Lane& lane) {
      lane.requests.for_each([&](const Request& request) {
        const bool is_kernels = request.flags.detached && request.flags.kind == Request::Kind::operation;
        if (!is_held(request) || request.done() || is_kernels || std::ranges::binary_search(awaited_, &request)) return;
        list.add([&] { return need_of(request); });
      });
    });
  }

  // Those that are nearly what a wait asks for come first.
  void list_messages() {
    for (const bool near : {true, false}) {
      under_each_lane([&](Lane& lane) {
        lane.kept.for_each([&](const Message& message) {
          if (!is_programs(message) || is_near_miss(message.envelope) != near) return;
          unreceived.add([&] { return need_of(message, communicators_); });
        });
      });
    }
  }

  NeedList needs{most_alternatives};
  NeedList pending{most_listed};
  NeedList unreceived{most_listed};

 private:
  void add_need(const Request& request) {
    awaited_.push_back(&request);
    needs.add([&] {
      const GuestOf guest(*request.lane);
      return need_of(request);
    });
  }

  bool is_near_miss(const Envelope& envelope) const {
    return std::ranges::any_of(needs.needs(), [&](const Need& need) {
      const int alike = (need.team && need.team->context == envelope.context) +
                        (need.peer_in_team < 0 || need.peer_in_team == number(envelope.source)) +
                        (need.tag < 0 || need.tag == number(envelope.tag));
      return alike >= 2;
    });
  }

  std::vector<Ref<Communicator>> communicators_ = live_communicators();
  std::vector<const Request*> awaited_;
};

AccountPart pack_with_call_site(Weft__Account__Account account, Weft__Account__Wait wait) {
  const CallSite site = CallSite::here();
  std::vector<Weft__Account__Frame> frames(site.stack.size(), WEFT__ACCOUNT__FRAME__INIT);
  for (std::size_t index = 0; index < frames.size(); ++index) {
    frames[index].file = ipc::bytes_field(site.stack[index].file);
    frames[index].address = site.stack[index].address;
  }
  std::vector<Weft__Account__Frame*> stack = ipc::pointers_to(frames);
  wait.call = ipc::bytes_field(site.call);
  wait.stack = stack.data();
  wait.n_stack = stack.size();
  Weft__Account__Wait* waits = &wait;
  account.waits = &waits;
  account.n_waits = 1;
  return ipc::pack(account.base);
}

}  // namespace

AccountPart account_for_wait(Weft__Account__Wait__Manner manner, Awaited awaited, ipc::Nanoseconds waited, bool first) {
  Survey survey;
  survey.list_needs(awaited);
  // A test does not say what it is for, so any request may be.
  if (manner == WEFT__ACCOUNT__WAIT__MANNER__POLLING) {
    survey.list_other_requests(survey.needs);
  } else if (first) {
    survey.list_other_requests(survey.pending);
  }
  if (first) survey.list_messages();

  Weft__Account__Wait wait = WEFT__ACCOUNT__WAIT__INIT;
  wait.manner = manner;
  wait.milliseconds = waited / ipc::millisecond;
  survey.needs.show(wait.needs, wait.n_needs, wait.more_needs);
  Weft__Account__Account account = WEFT__ACCOUNT__ACCOUNT__INIT;
  survey.pending.show(account.pending, account.n_pending, account.more_pending);
  survey.unreceived.show(account.unreceived, account.n_unreceived, account.more_unreceived);
  return pack_with_call_site(account, wait);
}

AccountPart account_for_call() { return pack_with_call_site(WEFT__ACCOUNT__ACCOUNT__INIT, WEFT__ACCOUNT__WAIT__INIT); }

AccountPart close_account(std::int64_t more_waits) {
  std::vector<Weft__Account__Count> counts;
  for (const Ref<Communicator>& comm : live_communicators()) {
    if (counts.size() == most_counts) break;
    if (comm->size() == 1 && !comm->inter()) continue;
    Weft__Account__Count count = WEFT__ACCOUNT__COUNT__INIT;
    const GuestOf guest(comm->lane());
    count.context = number(comm->context());
    count.first_member = first_member_of(*comm);
    count.collectives = comm->team().count();
    counts.push_back(count);
  }
  std::vector<Weft__Account__Count*> pointers = ipc::pointers_to(counts);
  Weft__Account__Account account = WEFT__ACCOUNT__ACCOUNT__INIT;
  account.more_waits = more_waits;
  account.counts = pointers.data();
  account.n_counts = pointers.size();
  return ipc::pack(account.base);
}

}  // namespace weft

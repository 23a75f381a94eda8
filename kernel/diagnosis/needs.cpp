#include "kernel/diagnosis/needs.hpp"

#include <algorithm>
#include <array>

#include "kernel/messaging/under_lanes.hpp"
#include "kernel/request/escort.hpp"
#include "kernel/schedule/schedule.hpp"

namespace weft {
namespace {

using Kind = Request::Kind;
using Stage = Request::Stage;

constexpr int most_runs = 32;
// Above these, the source of a message of the kernel's own tells what it is for.
constexpr int rank_bits = 28;

int job_rank(ProcessName process) {
  return process.job == joined_job()->self.job ? number(process.rank) : WEFT__ACCOUNT__NEED__ANYBODY__GUEST;
}

bool is_of_kernel(Context context) { return context == collective_twin(context) || context == notes_context; }

Need::Team team_of(const Endpoint& endpoint) {
  Need::Team team{.context = endpoint.context(), .size = endpoint.peers().size()};
  if (auto* comm = dynamic_cast<Communicator*>(const_cast<Endpoint*>(&endpoint))) {
    team.first_member = first_member_of(*comm);
    team.name = comm->name().get();
  } else {
    team.first_member = number(endpoint.peers().member(Rank{0}).rank);
  }
  return team;
}

void list_members(Need::Team& team, const Group& group, const Group& other) {
  if (!group.guests().empty() || !other.guests().empty()) return;
  if (group.members().run_count() > most_runs || other.members().run_count() > most_runs) return;
  for (const Group* listed : {&group, &other}) {
    for (int index = 0; index < listed->members().run_count(); ++index) {
      const Run& run = listed->members().run(index);
      team.runs.insert(team.runs.end(), {number(run.first), run.stride, run.size});
    }
    if (&group == &other) break;
  }
}

Need arrival(Weft__Account__Need__Kind kind, const Endpoint* endpoint, Rank from, Tag tag) {
  Need need{.kind = kind};
  if (tag != any_tag) need.tag = number(tag);
  if (endpoint == nullptr) return need;
  need.team = team_of(*endpoint);
  if (number(from) < 0) {
    list_members(*need.team, endpoint->peers(), endpoint->peers());
  } else if (const int rank = sender_of({.source = from}); rank < endpoint->peers().size()) {
    need.peer_in_team = rank;
    need.peer = job_rank(endpoint->peers().member(Rank{rank}));
  }
  return need;
}

Need transfer(const Request& request, const Endpoint* endpoint) {
  const bool sends = request.flags.kind == Kind::send;
  Need need = arrival(sends ? WEFT__ACCOUNT__NEED__KIND__SEND : WEFT__ACCOUNT__NEED__KIND__RECEIVE, endpoint,
                      request.envelope.source, request.envelope.tag);
  need.bytes = request.buffer.size();
  need.matched = request.stage != Stage::posted && request.stage != Stage::offered && request.stage != Stage::queued;
  if (sends) {
    const ProcessName to = request.channel->process();
    need.peer = job_rank(to);
    if (endpoint != nullptr) need.peer_in_team = number(endpoint->peers().rank_of(to).value_or(Rank{need.peer}));
  }
  if (is_of_kernel(request.envelope.context)) need.kind = WEFT__ACCOUNT__NEED__KIND__PARTNER;
  return need;
}

Need collective(const weft_question& asked, const Endpoint* endpoint, const Group* local, std::uint64_t ordinal) {
  Need need{.kind = WEFT__ACCOUNT__NEED__KIND__COLLECTIVE, .collective = name_of_collective(asked.collective)};
  if (asked.root >= 0) need.root = asked.root < asked.size ? asked.root : asked.root - asked.size;
  if (endpoint == nullptr) return need;
  need.ordinal = ordinal;
  need.team = team_of(*endpoint);
  list_members(*need.team, *local, endpoint->peers());
  return need;
}

// Any other operation stands at one of its sends or receives.
Need step_of(const Request& operation) {
  const Request* step = nullptr;
  operation.lane->requests.for_each([&](const Request& request) {
    const bool is_transfer = request.flags.kind == Kind::send || request.flags.kind == Kind::receive;
    if (is_transfer && request.parent == &operation && (step == nullptr || request.flags.kind == Kind::receive)) {
      step = &request;
    }
  });
  const Endpoint* const endpoint = operation.endpoint;
  if (step != nullptr && endpoint != nullptr &&
      collective_twin(step->envelope.context) == collective_twin(endpoint->context())) {
    return transfer(*step, endpoint);
  }
  Need need;
  if (endpoint != nullptr) need.team = team_of(*endpoint);
  return need;
}

}  // namespace

std::vector<Ref<Communicator>> live_communicators() {
  std::vector<Ref<Communicator>> live = communicators.published();
  for (const MPI_Comm handle : {MPI_COMM_SELF, MPI_COMM_WORLD}) {
    if (Communicator* comm = communicators.find(reinterpret_cast<std::uintptr_t>(handle)))
      live.emplace(live.begin(), comm);
  }
  return live;
}

int first_member_of(const Communicator& comm) {
  return number(std::min(comm.group().member(Rank{0}).rank, comm.peers().member(Rank{0}).rank));
}

std::string title_of(Communicator& comm) {
  const std::string name = comm.name().get();
  return name.empty() ? unnamed_communicator : name;
}

int sender_of(const Envelope& envelope) { return number(envelope.source) % (1 << rank_bits); }

const char* name_of_collective(int collective) {
  constexpr std::array<const char*, WEFT_NEIGHBOUR_EXCHANGE + 1> names{"barrier",
                                                                       "broadcast",
                                                                       "gather",
                                                                       "gatherv",
                                                                       "scatter",
                                                                       "scatterv",
                                                                       "allgather",
                                                                       "allgatherv",
                                                                       "alltoall",
                                                                       "alltoallv",
                                                                       "reduce",
                                                                       "allreduce",
                                                                       "reduce_scatter_block",
                                                                       "reduce_scatter",
                                                                       "scan",
                                                                       "exscan",
                                                                       "neighbourhood exchange"};
  return collective >= 0 && collective < std::ssize(names) ? names[collective] : "collective";
}

bool is_held(const Request& request) { return request.endpoint != nullptr || request.flags.kind == Kind::generalized; }

bool is_programs(const Message& message) {
  return !is_of_kernel(message.envelope.context) && number(message.envelope.tag) >= 0;
}

Need need_of(const Request& request) {
  switch (request.flags.kind) {
    case Kind::send:
    case Kind::receive: return transfer(request, request.endpoint);
    case Kind::generalized: return {.kind = WEFT__ACCOUNT__NEED__KIND__GENERALIZED};
    case Kind::message: {
      const Envelope& envelope = request.message->envelope;
      Need need = arrival(WEFT__ACCOUNT__NEED__KIND__MESSAGE, request.endpoint, envelope.source, envelope.tag);
      need.bytes = request.message->size;
      return need;
    }
    default: break;
  }
  const auto* schedule = dynamic_cast<const Schedule*>(unescorted(request.operation));
  if (schedule == nullptr) return step_of(request);
  const Description& call = schedule->call();
  return collective(call.asked, &call.endpoint, &call.local, schedule->ordinal());
}

Need need_of(const Awaited::Probe& probe) {
  return arrival(WEFT__ACCOUNT__NEED__KIND__PROBE, &probe.endpoint, probe.from, probe.tag);
}

Need need_of(const Engagement& engagement, std::span<const Ref<Communicator>> communicators) {
  const weft_operation& operation = engagement.operation();
  for (const Ref<Communicator>& comm : communicators) {
    const GuestOf guest(comm->lane());
    if (comm->team().engagement() != &engagement) continue;
    return collective(*operation.question, comm.get(), &comm->group(), operation.number + 1);
  }
  return collective(*operation.question, nullptr, nullptr, 0);
}

Need need_of(const Message& message, std::span<const Ref<Communicator>> communicators) {
  const Envelope& envelope = message.envelope;
  Need need{.kind = WEFT__ACCOUNT__NEED__KIND__MESSAGE,
            .peer = job_rank(message.channel->process()),
            .peer_in_team = number(envelope.source),
            .tag = number(envelope.tag),
            .bytes = message.size};
  const auto comm =
      std::ranges::find(communicators, envelope.context, [](const auto& each) { return each->context(); });
  if (comm != communicators.end()) need.team = team_of(**comm);
  return need;
}

}  // namespace weft

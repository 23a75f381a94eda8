#include "kernel/schedule/plan_run.hpp"

#include "kernel/messaging/point_to_point.hpp"
#include "kernel/messaging/remote_channel.hpp"
#include "kernel/schedule/device_spaces.hpp"
#include "kernel/schedule/inquiry.hpp"
#include "kernel/schedule/plan_cache.hpp"
#include "kernel/schedule/planner.hpp"
#include "kernel/schedule/team.hpp"
#include "kernel/tool/observation.hpp"

namespace weft {
namespace {

// Each is guarded by its lane's lock.
struct alignas(ipc::line_pair) LaneState {
  WorkspacePool workspaces;
  PlanCache* plans = nullptr;
};
constinit std::array<LaneState, lane_count> lane_states{};

constexpr unsigned bit(std::int64_t space) { return 1U << space; }

bool is_unmatched(const Request* request) {
  return request != nullptr && (request->stage == Request::Stage::posted || request->stage == Request::Stage::offered);
}

// Takes a message of just the right size straight from its ring, if it is the next there. That spares it a request, and
// the matching.
[[gnu::always_inline]] inline bool receive_at_once(Lane& lane, Channel& channel, const Buffer& into, Envelope wanted) {
  if (!channel.reads_ring() || !lane.posted.empty() || !lane.kept.empty()) return false;
  const ipc::Cell cell = channel.peek();
  if (!cell || !is_whole(cell.heading.label())) return false;
  const auto [bytes, size] = contents_of(cell);
  if (body_of<EagerFrame>(cell).envelope != wanted || size != into.size()) return false;
  channel.expect_more_like(cell);
  into.unpack(0, bytes, size);
  channel.consume(cell);
  return true;
}

}  // namespace

// Scattered data is sent from where it lies, unless the plan combines it or cuts through its elements. A device's is
// fetched once, not for each message.
Bytes PlanRun::staging_size(weft_space space, const Buffer& given) const {
  if (given.plain() || given.size() == 0) return 0;
  const Plan::Use& use = plan_->use(space);
  return given.on_device() || use.combined || use.grain % given.layout()->size() != 0 ? whole_lines(given.size()) : 0;
}

// Puts packed copies, as far as they are needed, at `memory`.
void PlanRun::stage(std::byte* memory) {
  for (const weft_space space : {WEFT_INPUT, WEFT_OUTPUT}) {
    const Buffer& given = space == WEFT_INPUT ? call_.input : call_.output;
    if (const Bytes size = staging_size(space, given); size > 0) {
      if (space == WEFT_INPUT || (call_.asked.flags & WEFT_IN_PLACE) != 0) given.pack(0, memory, given.size());
      bases_[space] = std::exchange(memory, memory + size);
    } else if (!given.plain()) {
      packed_spaces_ &= ~bit(space);
    }
  }
}

[[gnu::always_inline]] inline Result<> PlanRun::prepare(Lane& lane, Planner& planner) {
  const weft_question& asked = call_.asked;
  // Counts that change from call to call then need no new plan.
  outlined_ = call_.has_private_lengths() && planner.takes_outlines() &&
              (asked.collective != WEFT_ALLTOALLV || (asked.flags & WEFT_IN_PLACE) == 0);
  PlanCache*& plans = lane_states[lane.index].plans;
  if (plans == nullptr) [[unlikely]]
    plans = new PlanCache;
  const bool on_one_node = !lane.remote && call_.local.members().run_count() == 1;
  plan_ = WEFT_TRY(plans->find({planner, asked, call_.lists != nullptr ? &call_.lists->asked : nullptr,
                                on_one_node ? nullptr : call_.local.node_map(), outlined_ ? 1 : INT64_MAX}));

  bool stages = !outlined_ && !(call_.input.plain() && call_.output.plain());
  if (stages) [[unlikely]] {
    device_spaces_ = DeviceSpaces::open(call_, *plan_);
    stages = !device_spaces_;
  }
  const Bytes scratch_at = whole_lines(std::ssize(plan_->steps()) * Bytes{sizeof(void*)});
  const Bytes staging_at = scratch_at + (device_spaces_ ? 0 : whole_lines(plan_->scratch_bytes()));
  const Bytes size =
      staging_at + (stages ? staging_size(WEFT_INPUT, call_.input) + staging_size(WEFT_OUTPUT, call_.output) : 0);
  workspace_ = lane_states[lane.index].workspaces.take(size);
  if (!workspace_) [[unlikely]] {
    plan_.reset();
    device_spaces_.reset();
    return fail(MPI_ERR_NO_MEM, "there is no memory for {} bytes of working space", size);
  }
  bases_ = {workspace_->memory() + scratch_at, call_.input.address(), call_.output.address()};
  packed_spaces_ = outlined_ ? bit(WEFT_SCRATCH) : bit(WEFT_SCRATCH) | bit(WEFT_INPUT) | bit(WEFT_OUTPUT);
  if (stages) stage(workspace_->memory() + staging_at);
  if (device_spaces_) packed_spaces_ = 0;
  return {};
}

Result<> PlanRun::start(Lane& lane, Planner& planner) {
  failure_.reset();
  next_ = 0;
  given_up_ = false;
  stall.step = SIZE_MAX;
  const Result<> prepared = prepare(lane, planner);
  if (call_.turn == Description::unnumbered) return prepared;
  prepared ? Inquiry::of(lane).note_start(*this) : Inquiry::of(lane).note_refusal(call_);
  return prepared;
}

Buffer PlanRun::locate_elements(const weft_place& place, Bytes length) const {
  if (length == 0) return {};
  if (device_spaces_) return device_spaces_->locate(place, length);
  const Buffer& whole = place.space == WEFT_INPUT ? call_.input : call_.output;
  return outlined_ ? whole : whole.part(place.at, length);
}

[[gnu::always_inline]] inline Buffer PlanRun::locate(const weft_place& place, Bytes length) const {
  if ((packed_spaces_ & bit(place.space)) != 0) [[likely]]
    return {bases_[place.space] + place.at, length};
  if (place.space < WEFT_INPUT_BLOCK) return locate_elements(place, length);
  Buffer block;
  block.assign(place.space == WEFT_INPUT_BLOCK ? call_.lists->input_blocks[place.at]
                                               : call_.lists->output_blocks[place.at]);
  return block;
}

[[gnu::always_inline]] inline Request* PlanRun::begin_transfer(Lane& lane, const weft_step& step) {
  Endpoint& endpoint = call_.endpoint;
  const bool remote = step.peer >= call_.asked.size;
  const bool among_peers = remote || call_.asked.remote_size == 0;
  const Rank peer{remote ? step.peer - call_.asked.size : step.peer};
  const Context context = collective_twin(endpoint.context());
  const Tag tag{static_cast<std::int32_t>(remote ? call_.tag | Team::remote_bit : call_.tag)};
  Channel* const route = among_peers && !observed() ? endpoint.routes.find(peer) : nullptr;
  if (step.action == WEFT_RECEIVE) {
    const Buffer into = locate(step.to, step.length);
    if (route != nullptr && !observed() && receive_at_once(lane, *route, into, {context, peer, tag})) return nullptr;
    if (route == nullptr && among_peers && !lane.remote) find_route(endpoint, peer);
    return &lane.receive(into, {context, peer, tag});
  }
  const Buffer from = locate(step.from, step.length);
  const Envelope envelope{context, endpoint.rank(), tag};
  if (route != nullptr && !observed() && from.plain() && from.size() <= short_limit) {
    if (pack_in_ring(*route, Buffer(from.address(), from.size()), envelope)) return nullptr;
  }
  if (route == nullptr && among_peers) {
    RemoteChannel* const far = find_route(endpoint, peer).remote();
    const bool is_short = !observed() && from.plain() && from.size() <= single_frame_limit;
    if (far != nullptr && is_short && far->send_whole(from, envelope)) return nullptr;
  }
  return lane.send(from, (remote ? endpoint.peers() : call_.local).member(peer), envelope);
}

inline void PlanRun::end_transfer(Lane& lane, const weft_step& step, Request& request) {
  if (request.size != request.buffer.size()) [[unlikely]]
    check_length(step, request);
  lane.release(request);
}

// Only a message that is a whole block and lands in the program's own buffer leaves the rest of it as it was.
void PlanRun::check_length(const weft_step& step, const Request& receive) {
  if (receive.failed()) {
    // Its other transfers are swept away when the endpoint is doomed, as those of the other ranks are.
    given_up_ = true;
    return remember(call_.endpoint.trouble.explain());
  }
  const Bytes room = receive.buffer.size();
  const bool whole_block =
      step.to.space == WEFT_OUTPUT_BLOCK || (step.to.space == WEFT_OUTPUT && room == call_.output.size());
  if (call_.has_private_lengths() && whole_block && receive.size < room) return;
  remember(length_mismatch(receive.envelope.source, receive.size, room));
}

inline void PlanRun::copy(const weft_step& step) {
  const Buffer to = locate(step.to, step.length);
  const Buffer from = locate(step.from, step.length);
  weft::copy(to, from, std::min(to.size(), from.size()));
}

Progress PlanRun::advance(Lane& lane, Driver driver) {
  const std::span steps(plan_->steps());
  auto* const transfers = reinterpret_cast<Request**>(workspace_->memory());
  std::size_t at = next_;
  const auto pause = [&] { return std::exchange(next_, at) == at ? Progress::none : Progress::some; };
  for (; at < steps.size(); ++at) {
    const weft_step& step = steps[at];
    if (step.action == WEFT_WAIT) {
      Request* request = transfers[step.peer];
      if (request == nullptr) continue;
      if (!request->done()) return pause();
      end_transfer(lane, steps[step.peer], *request);
    } else if (given_up_) [[unlikely]] {
      transfers[at] = nullptr;
    } else if (step.action == WEFT_COMBINE && device_spaces_) [[unlikely]] {
      device_spaces_->combine(step);
    } else if (step.action == WEFT_COMBINE) {
      if (call_.reducer.calls_program() && driver != Driver::program) return pause();
      const auto address = [&](const weft_place& place) { return bases_[place.space] + place.at; };
      call_.reducer.combine(address(step.to), address(step.from), address(step.right), step.length);
    } else if (step.action == WEFT_COPY) {
      copy(step);
    } else {
      transfers[at] = begin_transfer(lane, step);
    }
  }
  conclude(lane);
  return Progress::done;
}

inline void PlanRun::conclude(Lane& lane) {
  if (call_.turn != Description::unnumbered) Inquiry::of(lane).note_end(*this);
  if (given_up_) [[unlikely]] {
    // A rank that has yet to hear of the mishap must not take this for a mistake of the program's.
    if (!call_.endpoint.trouble.any()) {
      Inquiry::announce_end(lane, *this);
    } else if (call_.turn != Description::unnumbered) {
      Inquiry::of(lane).forget_end();
    }
  } else if (bases_[WEFT_OUTPUT] != call_.output.address() && plan_->use(WEFT_OUTPUT).written) [[unlikely]] {
    call_.output.unpack(0, bases_[WEFT_OUTPUT], call_.output.size());
  }
  if (device_spaces_) [[unlikely]] {
    if (!given_up_ && plan_->use(WEFT_OUTPUT).written) device_spaces_->deliver();
    device_spaces_.reset();
  }
  lane_states[lane.index].workspaces.give_back(std::move(workspace_));
  plan_.reset();
}

// The transfer in flight that a step still to come waits for, if there is one.
Request* PlanRun::awaited_at(std::size_t index) const {
  const weft_step& step = steps()[index];
  if (step.action != WEFT_WAIT || static_cast<std::size_t>(step.peer) >= next_) return nullptr;
  Request* const request = reinterpret_cast<Request**>(workspace_->memory())[step.peer];
  return request != nullptr && !request->done() ? request : nullptr;
}

int PlanRun::awaited_peer() const {
  const bool stands = !given_up_ && next_ < steps().size() && is_unmatched(awaited_at(next_));
  return stands ? steps()[steps()[next_].peer].peer : WEFT_NOBODY;
}

bool PlanRun::lacks_match_from(int peer) const {
  for (std::size_t index = next_; index < steps().size(); ++index) {
    if (is_unmatched(awaited_at(index)) && steps()[steps()[index].peer].peer == peer) return true;
  }
  return false;
}

void PlanRun::give_up(Lane& lane, Error error) {
  if (std::exchange(given_up_, true)) return;
  remember(error);
  for (std::size_t index = next_; index < steps().size(); ++index) {
    if (Request* const request = awaited_at(index)) {
      request->flags.kind == Request::Kind::send ? cancel_send(lane, *request) : cancel_receive(lane, *request);
    }
  }
}

// The text is kept because the thread that finishes may not be the one that advanced.
void PlanRun::remember(Error error) {
  if (!failure_) failure_ = std::make_unique<Failure>(Failure{error.code, last_failure()});
}

Result<> PlanRun::report_failure() const { return fail(failure_->code, "{}", std::string_view(failure_->text)); }

}  // namespace weft

#include "kernel/schedule/schedule.hpp"

#include "kernel/messaging/lane.hpp"
#include "kernel/schedule/plan_cache.hpp"

namespace weft {
namespace {

// A tag is the operation's number under these bits. Ranks of the two groups of an intercommunicator have the same
// numbers, and a team of both groups together may have the same context, so the bits also tell these apart.
constexpr std::uint32_t persistent_bit = 1U << 30;
constexpr std::uint32_t two_groups_bit = 1U << 29;
constexpr std::uint32_t remote_bit = 1U << 28;
constexpr std::uint32_t number_mask = remote_bit - 1;

struct LaneState {
  PlanCache plans;
  WorkspacePool workspaces;
};

// Each is guarded by its lane's lock.
constinit std::array<LaneState*, lane_count> lane_states{};

LaneState& lane_state(const Team& team) {
  LaneState*& state = lane_states[lane_of(team.endpoint().context())];
  if (state == nullptr) [[unlikely]]
    state = new LaneState;
  return *state;
}

std::uint32_t next_tag(Team& team, Starts starts) {
  const std::uint32_t groups = team.is_inter() ? two_groups_bit : 0;
  if (starts == Starts::once) return groups | (team.next_operation() & number_mask);
  return groups | persistent_bit | (team.next_persistent_operation() & number_mask);
}

}  // namespace

Error length_mismatch(Rank sender, Bytes sent, Bytes expected) {
  return fail(
      sent > expected ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT,
      "rank {} sends {} bytes where this rank expects {}; counts and datatypes must describe the same amount of "
      "data on both sides",
      number(sender), sent, expected);
}

Schedule::Schedule(Team& team, weft_collective collective, Starts starts) : team_(team), tag_(next_tag(team, starts)) {
  question_.fixed = {.collective = collective,
                     .rank = number(team.endpoint().rank()),
                     .size = team.local().size(),
                     .remote_size = team.is_inter() ? team.endpoint().peers().size() : 0,
                     .root = WEFT_NOBODY};
}

bool Schedule::set_root(Rank root) {
  weft_question& fixed = question_.fixed;
  if (!team_.is_inter()) {
    fixed.root = number(root);
  } else if (root == no_process) {
    bystander_ = true;
  } else {
    fixed.root = number(root) == MPI_ROOT ? fixed.rank : fixed.size + number(root);
  }
  return fixed.root == fixed.rank;
}

void Schedule::add_input_block(const Buffer& block) {
  input_blocks_.push_back(block);
  question_.input_sizes.push_back(block.size());
  question_.fixed.input_bytes += block.size();
  ++question_.fixed.input_blocks;
}

void Schedule::add_output_block(const Buffer& block) {
  output_blocks_.push_back(block);
  question_.output_sizes.push_back(block.size());
  question_.fixed.output_bytes += block.size();
  ++question_.fixed.output_blocks;
}

void Schedule::set_neighbours(const Neighbours& neighbours) {
  if (neighbours.cartesian) question_.fixed.flags |= WEFT_CARTESIAN;
  for (const auto ranks : {neighbours.destinations, neighbours.sources}) {
    for (const int rank : ranks) question_.numbers.push_back(rank == MPI_PROC_NULL ? WEFT_NOBODY : rank);
  }
}

void Schedule::set_reducer(Reducer reducer) {
  question_.fixed.flags |= (reducer.commutative() ? WEFT_COMMUTATIVE : 0) | (reducer.exact() ? WEFT_EXACT : 0);
  question_.fixed.element_bytes = reducer.unit();
  reducer_ = std::move(reducer);
}

void Schedule::keep_types() {
  const auto keep = [&](const Buffer& buffer) {
    if (buffer.layout() == nullptr || (!kept_types_.empty() && kept_types_.back() == buffer.layout())) return;
    kept_types_.emplace_back(buffer.layout());
  };
  keep(given_input_);
  keep(given_output_);
  for (const Buffer& block : input_blocks_) keep(block);
  for (const Buffer& block : output_blocks_) keep(block);
}

// Scattered data is sent from where it lies, unless the plan combines it or cuts through its elements.
Bytes Schedule::staging_size(weft_space space, const Buffer& given) const {
  if (given.plain() || given.size() == 0) [[likely]]
    return 0;
  const Plan::Use& use = plan_->use(space);
  return use.combined || use.grain % given.layout()->size() != 0 ? given.size() : 0;
}

Result<> Schedule::start(Lane& /*lane*/) {
  error_ = MPI_SUCCESS;
  next_ = 0;
  if (bystander_) return {};
  LaneState& state = lane_state(team_);
  plan_ = WEFT_TRY(state.plans.find(question_));

  const Bytes scratch_at = whole_lines(std::ssize(plan_->steps()) * Bytes{sizeof(void*)});
  const Bytes input_at = scratch_at + whole_lines(plan_->scratch_bytes());
  const Bytes output_at = input_at + whole_lines(staging_size(WEFT_INPUT, given_input_));
  const Bytes end = output_at + staging_size(WEFT_OUTPUT, given_output_);
  if (Result<> taken = state.workspaces.take(workspace_, end); !taken) {
    plan_.reset();
    return taken;
  }
  std::byte* memory = workspace_.memory.get();
  transfers_ = reinterpret_cast<Request**>(memory);
  spaces_ = {Buffer(memory + scratch_at, plan_->scratch_bytes()), given_input_, given_output_};
  if (output_at > input_at) [[unlikely]] {
    spaces_[WEFT_INPUT] = Buffer(memory + input_at, given_input_.size());
    given_input_.pack(0, memory + input_at, given_input_.size());
  }
  if (end > output_at) [[unlikely]] {
    spaces_[WEFT_OUTPUT] = Buffer(memory + output_at, given_output_.size());
    if ((asked().flags & WEFT_IN_PLACE) != 0) given_output_.pack(0, memory + output_at, given_output_.size());
  }
  return {};
}

inline Buffer Schedule::locate(const weft_place& place, Bytes length) const {
  if (place.space > WEFT_OUTPUT) return (place.space == WEFT_INPUT_BLOCK ? input_blocks_ : output_blocks_)[place.at];
  const Buffer& space = spaces_[place.space];
  if (space.plain() || length == 0) [[likely]]
    return {displaced(space.address(), place.at), length};
  const Datatype& type = *space.layout();
  return {displaced(space.address(), place.at / type.size() * type.extent()), length / type.size(), type};
}

inline Request* Schedule::begin_transfer(Lane& lane, const weft_step& step) {
  const Endpoint& endpoint = team_.endpoint();
  const bool remote = step.peer >= asked().size;
  const Rank peer{remote ? step.peer - asked().size : step.peer};
  const Context context = collective_twin(endpoint.context());
  const Tag tag{static_cast<std::int32_t>(remote ? tag_ | remote_bit : tag_)};
  if (step.action == WEFT_RECEIVE) return &lane.receive(locate(step.to, step.length), {context, peer, tag});
  const Group& group = remote ? endpoint.peers() : team_.local();
  return lane.send(locate(step.from, step.length), group.member(peer), {context, endpoint.rank(), tag});
}

inline void Schedule::end_transfer(Lane& lane, const weft_step& step, Request& request) {
  if (step.action == WEFT_RECEIVE && request.size != step.length) [[unlikely]] {
    remember(length_mismatch(request.envelope.source, request.size, step.length));
  } else if (const Result<> outcome = request.outcome(); !outcome) [[unlikely]] {
    remember(outcome.error());
  }
  lane.release(request);
}

Progress Schedule::advance(Lane& lane, Driver driver) {
  if (!plan_) return Progress::done;
  const std::span steps(plan_->steps());
  const std::size_t first = next_;
  const auto pause = [&] { return next_ == first ? Progress::none : Progress::some; };
  for (; next_ < steps.size(); ++next_) {
    const weft_step& step = steps[next_];
    switch (step.action) {
      case WEFT_WAIT:
        if (Request* request = transfers_[step.peer]) {
          if (!request->done()) return pause();
          end_transfer(lane, steps[step.peer], *request);
        }
        break;
      case WEFT_COPY: copy(locate(step.to, step.length), locate(step.from, step.length), step.length); break;
      case WEFT_COMBINE: {
        if (reducer_.calls_program() && driver != Driver::program) return pause();
        const auto address = [&](const weft_place& place) { return spaces_[place.space].address() + place.at; };
        reducer_.combine(address(step.to), address(step.from), address(step.right), step.length);
        break;
      }
      default: transfers_[next_] = begin_transfer(lane, step);
    }
  }
  conclude();
  return Progress::done;
}

inline void Schedule::conclude() {
  const Buffer& output = spaces_[WEFT_OUTPUT];
  if (output.layout() != given_output_.layout() && plan_->use(WEFT_OUTPUT).written) [[unlikely]] {
    given_output_.unpack(0, output.address(), output.size());
  }
  lane_state(team_).workspaces.give_back(workspace_);
  plan_.reset();
}

// The text is kept because the thread that finishes may not be the one that advanced.
void Schedule::remember(Error error) {
  if (error_ != MPI_SUCCESS) return;
  error_ = error.code;
  failure_ = last_failure();
}

Result<> Schedule::finish(Status& /*status*/) {
  if (error_ != MPI_SUCCESS) [[unlikely]]
    return fail(error_, "{}", std::string_view(failure_));
  return {};
}

}  // namespace weft

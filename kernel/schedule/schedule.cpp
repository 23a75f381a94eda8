#include "kernel/schedule/schedule.hpp"

#include "kernel/messaging/lane.hpp"
#include "kernel/schedule/plan_cache.hpp"

namespace weft {
namespace {

// Each is guarded by its lane's lock.
struct alignas(ipc::line_pair) LaneState {
  WorkspacePool workspaces;
  PlanCache* plans = nullptr;
};
constinit std::array<LaneState, lane_count> lane_states{};

constexpr unsigned bit(std::int64_t space) { return 1U << space; }

}  // namespace

Error length_mismatch(Rank sender, Bytes sent, Bytes expected) {
  return fail(
      sent > expected ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT,
      "rank {} sends {} bytes where this rank expects {}; counts and datatypes must describe the same amount of "
      "data on both sides",
      number(sender), sent, expected);
}

Schedule::Lists& Schedule::lists() {
  if (lists_ == nullptr) lists_ = (own_lists_ = std::make_unique<Lists>()).get();
  return *lists_;
}

void Schedule::add_input_block(const Buffer& block) {
  lists().input_blocks.push_back(block);
  lists_->asked.input_sizes.push_back(block.size());
  asked_.input_bytes += block.size();
  ++asked_.input_blocks;
}

void Schedule::add_output_block(const Buffer& block) {
  lists().output_blocks.push_back(block);
  lists_->asked.output_sizes.push_back(block.size());
  asked_.output_bytes += block.size();
  ++asked_.output_blocks;
}

void Schedule::set_neighbours(const Neighbours& neighbours) {
  if (neighbours.cartesian) asked_.flags |= WEFT_CARTESIAN;
  for (const auto ranks : {neighbours.destinations, neighbours.sources}) {
    for (const int rank : ranks) lists().asked.numbers.push_back(rank == MPI_PROC_NULL ? WEFT_NOBODY : rank);
  }
}

// The standard wants equal lengths, but programs give the room that they have, as in MPI_Recv. That is harmless where
// only the two ends know a block's length: it then has no say in the algorithm, and nobody passes the block on.
bool Schedule::takes_less() const {
  return asked_.collective == WEFT_GATHERV || asked_.collective == WEFT_SCATTERV ||
         asked_.collective == WEFT_ALLTOALLV || asked_.collective == WEFT_NEIGHBOUR_EXCHANGE;
}

// Only a message that is a whole block and lands in the program's own buffer leaves the rest of it as it was.
bool Schedule::takes_less(const weft_step& step, const Request& request) const {
  const bool whole_block =
      step.to.space == WEFT_OUTPUT_BLOCK || (step.to.space == WEFT_OUTPUT && step.length == output_.size());
  return takes_less() && whole_block && request.size < step.length;
}

bool Schedule::shorten_own_output(Bytes sent) {
  if (!takes_less()) return false;
  const bool listed = asked_.output_blocks > 0;
  Buffer& block = listed ? lists_->output_blocks[asked_.rank] : output_;
  const Datatype* const type = block.layout();
  if (sent > block.size() || (type != nullptr && sent % type->size() != 0)) return false;
  asked_.output_bytes -= block.size() - sent;
  if (listed) lists_->asked.output_sizes[asked_.rank] = sent;
  block = type != nullptr ? Buffer(block.address(), sent / type->size(), *type) : Buffer(block.address(), sent);
  return true;
}

void Schedule::keep_types() {
  const auto keep = [&](const Buffer& buffer) {
    if (buffer.layout() == nullptr || (!kept_types_.empty() && kept_types_.back() == buffer.layout())) return;
    kept_types_.emplace_back(buffer.layout());
  };
  keep(input_);
  keep(output_);
  if (lists_ == nullptr) return;
  for (const Buffer& block : lists_->input_blocks) keep(block);
  for (const Buffer& block : lists_->output_blocks) keep(block);
}

// Scattered data is sent from where it lies, unless the plan combines it or cuts through its elements.
Bytes Schedule::staging_size(weft_space space, const Buffer& given) const {
  if (given.plain() || given.size() == 0) return 0;
  const Plan::Use& use = plan_->use(space);
  return use.combined || use.grain % given.layout()->size() != 0 ? whole_lines(given.size()) : 0;
}

// Puts packed copies, as far as they are needed, at `memory`.
void Schedule::stage(std::byte* memory) {
  for (const weft_space space : {WEFT_INPUT, WEFT_OUTPUT}) {
    const Buffer& given = space == WEFT_INPUT ? input_ : output_;
    if (const Bytes size = staging_size(space, given); size > 0) {
      if (space == WEFT_INPUT || (asked_.flags & WEFT_IN_PLACE) != 0) given.pack(0, memory, given.size());
      bases_[space] = std::exchange(memory, memory + size);
    } else if (!given.plain()) {
      packed_spaces_ &= ~bit(space);
    }
  }
}

Result<> Schedule::start(Lane& lane) {
  failure_.reset();
  if (bystander_) return {};
  LaneState& state = lane_states[lane.index];
  if (state.plans == nullptr) [[unlikely]]
    state.plans = new PlanCache;
  const NodeMap* node_map = lane.remote ? team_.local().node_map() : nullptr;
  plan_ = WEFT_TRY(state.plans->find(asked_, lists_ != nullptr ? &lists_->asked : nullptr, node_map));

  const bool plain = input_.plain() && output_.plain();
  const Bytes scratch_at = whole_lines(std::ssize(plan_->steps()) * Bytes{sizeof(void*)});
  const Bytes staging_at = scratch_at + whole_lines(plan_->scratch_bytes());
  const Bytes size =
      plain ? staging_at : staging_at + staging_size(WEFT_INPUT, input_) + staging_size(WEFT_OUTPUT, output_);
  workspace_ = state.workspaces.take(size);
  if (!workspace_) [[unlikely]] {
    plan_.reset();
    return fail(MPI_ERR_NO_MEM, "there is no memory for {} bytes of working space", size);
  }
  bases_ = {workspace_->memory() + scratch_at, input_.address(), output_.address()};
  packed_spaces_ = bit(WEFT_SCRATCH) | bit(WEFT_INPUT) | bit(WEFT_OUTPUT);
  next_ = 0;
  if (!plain) stage(workspace_->memory() + staging_at);
  return {};
}

Buffer Schedule::locate_elements(const weft_place& place, Bytes length) const {
  if (place.space == WEFT_INPUT_BLOCK) return lists_->input_blocks[place.at];
  if (place.space == WEFT_OUTPUT_BLOCK) return lists_->output_blocks[place.at];
  if (length == 0) return {};
  const Datatype& type = *(place.space == WEFT_INPUT ? input_ : output_).layout();
  return {displaced(bases_[place.space], place.at / type.size() * type.extent()), length / type.size(), type};
}

[[gnu::always_inline]] inline Buffer Schedule::locate(const weft_place& place, Bytes length) const {
  if ((packed_spaces_ & bit(place.space)) != 0) [[likely]]
    return {bases_[place.space] + place.at, length};
  return locate_elements(place, length);
}

[[gnu::always_inline]] inline Request* Schedule::begin_transfer(Lane& lane, const weft_step& step) {
  const Endpoint& endpoint = team_.endpoint();
  const bool remote = step.peer >= asked_.size;
  const Rank peer{remote ? step.peer - asked_.size : step.peer};
  const Context context = collective_twin(endpoint.context());
  const Tag tag{static_cast<std::int32_t>(remote ? tag_ | Team::remote_bit : tag_)};
  if (step.action == WEFT_RECEIVE) return &lane.receive(locate(step.to, step.length), {context, peer, tag});
  const Group& group = remote ? endpoint.peers() : team_.local();
  return lane.send(locate(step.from, step.length), group.member(peer), {context, endpoint.rank(), tag});
}

inline void Schedule::end_transfer(Lane& lane, const weft_step& step, Request& request) {
  if (step.action == WEFT_RECEIVE && request.size != step.length && !takes_less(step, request)) [[unlikely]] {
    remember(length_mismatch(request.envelope.source, request.size, step.length));
  } else if (const Result<> outcome = request.outcome(); !outcome) [[unlikely]] {
    remember(outcome.error());
  }
  lane.release(request);
}

Progress Schedule::advance(Lane& lane, Driver driver) {
  if (bystander_) return Progress::done;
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
    } else if (step.action == WEFT_COMBINE) {
      if (reducer_.calls_program() && driver != Driver::program) return pause();
      const auto address = [&](const weft_place& place) { return bases_[place.space] + place.at; };
      reducer_.combine(address(step.to), address(step.from), address(step.right), step.length);
    } else if (step.action == WEFT_COPY) {
      copy(locate(step.to, step.length), locate(step.from, step.length), step.length);
    } else {
      transfers[at] = begin_transfer(lane, step);
    }
  }
  conclude(lane);
  return Progress::done;
}

inline void Schedule::conclude(Lane& lane) {
  if (bases_[WEFT_OUTPUT] != output_.address() && plan_->use(WEFT_OUTPUT).written) [[unlikely]] {
    output_.unpack(0, bases_[WEFT_OUTPUT], output_.size());
  }
  lane_states[lane.index].workspaces.give_back(std::move(workspace_));
  plan_.reset();
}

// The text is kept because the thread that finishes may not be the one that advanced.
void Schedule::remember(Error error) {
  if (!failure_) failure_ = std::make_unique<Failure>(Failure{error.code, last_failure()});
}

Result<> Schedule::finish(Status& /*status*/) {
  if (failure_) [[unlikely]]
    return fail(failure_->code, "{}", std::string_view(failure_->text));
  return {};
}

}  // namespace weft

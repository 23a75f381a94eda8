#include "kernel/schedule/device_run.hpp"

#include <algorithm>

#include "kernel/control/settings.hpp"
#include "kernel/control/warning.hpp"
#include "kernel/host/catalogue.hpp"
#include "kernel/host/host.hpp"
#include "kernel/memory/device_reduction.hpp"
#include "kernel/messaging/lane.hpp"
#include "kernel/reduction/reduction.hpp"
#include "kernel/schedule/inquiry.hpp"

namespace weft {
namespace {

// The bits of a ballot. The outcome has those that all ranks have set.
constexpr int on_host = 1;
constexpr int willing = 2;

// To an inquiry, a collective's first vote is another collective.
constexpr std::uint64_t vote_mark = std::uint64_t{1} << 62;

constinit std::atomic<bool> plugin_taken = false;

// Null if there is none. A job works as well without, so only one that was asked for by name is missed aloud.
const weft_device_mover_calls* open_device_mover() {
  const std::string_view request = settings().device_collective;
  if (request == "none") return nullptr;
  const auto objection = [](const Plugin& plugin) {
    return has_capability(plugin, "device_mover") ? obstacle(plugin) : "it is not made for devices";
  };
  const void* calls = nullptr;
  const Result<> chosen =
      choose_plugin("collective", request, installed_plugins(), objection, [&](const Plugin& plugin) -> Result<> {
        calls = WEFT_TRY(load_plugin(plugin));
        return {};
      });
  if (!chosen && !request.empty()) warn_for_job("collectives on devices go through messages: " + last_failure());
  return static_cast<const weft_device_mover_calls*>(calls);
}

bool has_device_data(const Description& call) {
  if (call.input.on_device() || call.output.on_device()) return true;
  return call.lists != nullptr && (std::ranges::any_of(call.lists->input_blocks, &Buffer::on_device) ||
                                   std::ranges::any_of(call.lists->output_blocks, &Buffer::on_device));
}

// The same on all ranks, unless the lengths are private.
bool is_long(const weft_question& asked) {
  Bytes size = std::max(asked.input_bytes, asked.output_bytes);
  if ((asked.collective == WEFT_GATHER || asked.collective == WEFT_SCATTER) && asked.root != asked.rank) {
    size *= asked.size;
  }
  return size > 0 && size >= settings().device_collective_threshold;
}

}  // namespace

bool DeviceRun::concerns(const Description& call) {
  const weft_question& asked = call.asked;
  if (asked.size == 1 || asked.remote_size > 0 || asked.collective == WEFT_NEIGHBOUR_EXCHANGE) return false;
  return call.has_private_lengths() || is_long(asked);
}

std::shared_ptr<DeviceRun> DeviceRun::open(Team& team, Series& series, const Description& call, Series::Turn turn) {
  if (!concerns(call)) return nullptr;
  if (call.asked.rank == 0 && is_long(call.asked) && has_device_data(call)) {
    DeviceAccord::of(series).note_device_data(series);
  }
  if (!series.device_accord || !series.device_accord->may_cover(turn.number)) return nullptr;
  return std::make_shared<DeviceRun>(team, series, call, turn);
}

void DeviceRun::note_refusal(Lane& lane, Description& call) {
  if (call.turn == Description::every_turn) return;
  call.turn ^= vote_mark;
  Inquiry::of(lane).note_refusal(call);
  call.turn ^= vote_mark;
}

DeviceRun::DeviceRun(Team& team, Series& series, const Description& call, Series::Turn turn)
    : series_(series),
      accord_(DeviceAccord::of(series)),
      team_accord_(DeviceAccord::of(team)),
      call_(call),
      turn_(turn),
      messages_(call.endpoint, call.local, WEFT_ALLREDUCE, call.tag) {}

DeviceRun::~DeviceRun() {
  if (plugin_ != nullptr) plugin_taken = false;
}

Progress DeviceRun::advance(Lane& lane, Driver driver) {
  for (Progress progress = Progress::none;; progress = Progress::some) {
    Result<bool> moved = step(lane, driver);
    error_ = moved.error().code;
    if (!moved || stage_ == Stage::done) return Progress::done;
    // A device rings no doorbell, so a rank that waits for one must not go to sleep.
    if (!*moved) return stage_ == Stage::moving && driver == Driver::program ? Progress::some : progress;
  }
}

Result<bool> DeviceRun::step(Lane& lane, Driver driver) {
  const bool has_messages = stage_ != Stage::settling && stage_ != Stage::joining && stage_ != Stage::moving;
  if (!has_messages && call_.endpoint.trouble.doomed()) {
    // That stops what the devices are doing for it.
    if (stage_ == Stage::moving) team_accord_.crew.reset();
    return call_.endpoint.trouble.explain();
  }
  if (stage_ == Stage::settling) {
    if (!accord_.settle(series_, turn_.number)) return false;
    if (!accord_.covers(turn_.number)) return conclude(Verdict::as_usual);
    // With no length that all know, there is none below which to spare the vote. Messages suit any memory.
    if (call_.has_private_lengths()) return conclude(Verdict::planner);
    return vote(lane, Stage::voting, has_device_data(call_) ? (offer_plugin() ? willing : 0) : on_host);
  }
  if (stage_ == Stage::joining) return after_plugin(lane, joining_ ? plugin_->advance(joining_.get()) : WEFT_DECLINED);
  if (stage_ == Stage::moving) return after_plugin(lane, plugin_->advance(team_accord_.crew.get()));
  if (run_.advance(lane, driver) != Progress::done) return false;
  WEFT_TRY(run_.finish());
  return after_messages(lane);
}

Result<bool> DeviceRun::after_messages(Lane& lane) {
  const bool agreed = (ballot_ & willing) != 0;
  switch (stage_) {
    case Stage::voting:
      if (!agreed) return conclude((ballot_ & on_host) != 0 ? Verdict::as_usual : Verdict::planner);
      return team_accord_.crew ? begin(lane) : introduce(lane);
    case Stage::introducing:
      if (weft_device_crew* crew = plugin_->join(&operation_, cards_.data())) joining_.reset(crew, plugin_->leave);
      stage_ = Stage::joining;
      return true;
    case Stage::confirming:
      team_accord_.crew_refused = !agreed;
      if (!agreed) return conclude(Verdict::planner);
      team_accord_.crew = std::move(joining_);
      return begin(lane);
    default:
      if (agreed) return conclude(Verdict::over);
      team_accord_.crew.reset();
      team_accord_.crew_refused = true;
      return fail(MPI_ERR_OTHER, "the collective failed on the devices: {}",
                  fault_.empty() ? "another rank has the cause" : fault_);
  }
}

// After the closing vote no rank needs another's crew, so each may leave its own whenever it likes.
Result<bool> DeviceRun::after_plugin(Lane& lane, int headway) {
  if (headway == WEFT_STUCK) return false;
  if (headway == WEFT_FAULTED) fault_ = take_plugin_explanation();
  if (headway == WEFT_FAULTED && stage_ == Stage::joining) {
    warn("collectives on devices go through messages: " + std::exchange(fault_, {}));
  }
  return vote(lane, stage_ == Stage::joining ? Stage::confirming : Stage::closing,
              headway == WEFT_FINISHED ? willing : 0);
}

Result<bool> DeviceRun::conclude(Verdict verdict) {
  verdict_ = verdict;
  stage_ = Stage::done;
  return true;
}

bool DeviceRun::offer_plugin() {
  const auto is_run = [](const Buffer& buffer) {
    return buffer.size() == 0 || (buffer.layout() == nullptr && buffer.kind() == MemoryKind::device);
  };
  if (team_accord_.crew_refused || call_.lists != nullptr || !is_run(call_.input) || !is_run(call_.output))
    return false;
  if (call_.asked.element_bytes > 0) {
    reduction_ = describe_for_device(call_.reducer);
    if (!reduction_ || (!call_.reducer.exact() && settings().reproducible)) return false;
  }
  static const weft_device_mover_calls* const plugin = open_device_mover();
  const auto address = [](const Buffer& buffer) { return buffer.size() > 0 ? buffer.address() : nullptr; };
  operation_ = {&call_.asked, address(call_.input), address(call_.output), reduction_ ? &*reduction_ : nullptr};
  if (plugin == nullptr || plugin->accepts(team_accord_.crew.get(), &operation_) == 0) return false;
  if (plugin_taken.exchange(true)) return false;
  plugin_ = plugin;
  return true;
}

Result<bool> DeviceRun::vote(Lane& lane, Stage stage, int ballot) {
  ballot_ = ballot;
  messages_.asked.collective = WEFT_ALLREDUCE;
  messages_.asked.flags = WEFT_IN_PLACE | WEFT_COMMUTATIVE | WEFT_EXACT;
  messages_.asked.element_bytes = sizeof ballot_;
  messages_.output = Buffer(&ballot_, sizeof ballot_);
  messages_.reducer = Reduction(Operator::bitwise_and).resolve(named_type(MPI_INT)).take();
  return start_messages(lane, stage);
}

Result<bool> DeviceRun::introduce(Lane& lane) {
  cards_.resize(call_.asked.size);
  plugin_->introduce(&operation_, &cards_[call_.asked.rank]);
  messages_.asked.collective = WEFT_ALLGATHER;
  messages_.asked.flags = WEFT_IN_PLACE;
  messages_.asked.element_bytes = 0;
  messages_.output = Buffer(cards_.data(), static_cast<Bytes>(std::span(cards_).size_bytes()));
  return start_messages(lane, Stage::introducing);
}

Result<bool> DeviceRun::begin(Lane& lane) {
  stage_ = Stage::moving;
  const int headway = plugin_->begin(team_accord_.crew.get(), &operation_);
  return headway == WEFT_STUCK ? true : after_plugin(lane, headway);
}

// They have the collective's own tag, and its plan begins only after them.
Result<bool> DeviceRun::start_messages(Lane& lane, Stage stage) {
  stage_ = stage;
  messages_.turn = stage == Stage::voting ? turn_.number | vote_mark : Description::unnumbered;
  messages_.asked.output_bytes = messages_.output.size();
  WEFT_TRY(run_.start(lane, *WEFT_TRY(turn_.selection->planner())));
  return true;
}

}  // namespace weft

#include "kernel/diagnosis/doubts.hpp"
#include "kernel/messaging/point_to_point.hpp"
#include "kernel/offer/conversions.hpp"
#include "kernel/offer/plugin_team.hpp"
#include "kernel/offer/tables.hpp"
#include "kernel/reduction/reduction.hpp"
#include "kernel/schedule/collectives.hpp"
#include "kernel/schedule/schedule.hpp"

namespace weft {
namespace {

PluginTeam& own(weft_team* team) { return *static_cast<PluginTeam*>(team); }
Lane& lane_of(weft_team* team) { return own(team).lane(); }
Request& request_of(weft_transfer* transfer) { return *reinterpret_cast<Request*>(transfer); }

class Task final : public Operation {
 public:
  Task(PluginTeam& team, weft_task& task) : team_(team), task_(task) {}
  ~Task() override {
    if (started_ && task_.release != nullptr) task_.release(&task_);
  }

  Result<> start(Lane& lane) override {
    task_.kernel = lane.parent;
    started_ = true;
    ++team_.tasks;
    return {};
  }

  Progress advance(Lane& /*lane*/, Driver /*driver*/) override {
    broken_ = team_.trouble.any();
    const int verdict = !broken_ ? task_.advance(&task_) : team_.is_still() ? WEFT_TASK_DONE : WEFT_TASK_IDLE;
    if (verdict != WEFT_TASK_DONE) return verdict == WEFT_TASK_MOVED ? Progress::some : Progress::none;
    --team_.tasks;
    return Progress::done;
  }

  Result<> finish(Status& status) override {
    if (broken_) return team_.trouble.explain();
    Bytes size = 0;
    const int error_class = task_.finish != nullptr ? task_.finish(&task_, &size) : MPI_SUCCESS;
    set_size(status, size);
    return plugin_outcome(error_class);
  }

 private:
  PluginTeam& team_;
  weft_task& task_;
  bool started_ = false;
  bool broken_ = false;
};

int record(int error_class, const char* text) noexcept {
  // The text may be the latest failure's own.
  return serve([&] { return fail(error_class, "{}", std::string(text)); });
}

const char* failure_text() noexcept { return last_failure().c_str(); }

weft_peer member(const weft_team* team, std::int32_t rank) noexcept {
  const ProcessName name = static_cast<const PluginTeam*>(team)->peers().member(Rank{rank});
  return {static_cast<std::uint64_t>(name.job), number(name.rank)};
}

int team_barrier(weft_team* team) noexcept {
  return serve([&] { return barrier(own(team).team()); });
}

int team_broadcast(weft_team* team, void* data, Bytes size, std::int32_t root) noexcept {
  return serve([&] { return broadcast(own(team).team(), data, size, Rank{root}); });
}

int team_allgather(weft_team* team, const void* from, void* to, Bytes each) noexcept {
  return serve([&] { return allgather(own(team).team(), from, to, each); });
}

int team_allreduce(weft_team* team, void* data, Count count, MPI_Datatype handle, MPI_Op operation) noexcept {
  return serve([&]() -> Result<> {
    const Datatype& type = named_type(handle);
    Schedule schedule(own(team).team(), WEFT_ALLREDUCE);
    schedule.set_reducer(WEFT_TRY(reductions.find(reinterpret_cast<std::uintptr_t>(operation))->resolve(type)));
    schedule.set_in_place();
    schedule.set_output({data, count, type});
    return schedule.run();
  });
}

int team_send(weft_team* team, const weft_buffer* from, std::int32_t to, std::int32_t tag) noexcept {
  return serve([&] { return send(own(team), from_plugin(*from), Rank{to}, Tag{tag}); });
}

int team_receive(weft_team* team, const weft_buffer* into, std::int32_t from, std::int32_t tag,
                 weft_arrival* arrival) noexcept {
  return serve([&] {
    Status status = empty_status;
    const Result<> received = receive(own(team), from_plugin(*into), Rank{from}, Tag{tag}, &status);
    if (arrival != nullptr) *arrival = {status.MPI_SOURCE, status.MPI_TAG, size_of(status)};
    return received;
  });
}

void team_wait(weft_team* team, int (*done)(void*), void* argument) noexcept {
  Lane& lane = lane_of(team);
  wait_until(lane.topic, [&] {
    const std::lock_guard lock(lane);
    return done(argument) != 0 || (own(team).trouble.any() && own(team).is_still() && own(team).tasks == 0);
  });
}

void team_poll(weft_team* team) noexcept { poll(lane_of(team)); }

int start(weft_team* team, weft_task* task, MPI_Request* request) noexcept {
  return serve([&]() -> Result<> {
    const Handle handle = WEFT_TRY(launch(own(team), std::make_unique<Task>(own(team), *task)));
    if (request != nullptr) {
      *request = from_handle<MPI_Request>(handle);
    } else {
      abandon(RequestPool::at(handle));
    }
    return {};
  });
}

void adopt_thread() noexcept {
  name_plugin_thread();
  keep_thread_from_program();
  expect_concurrent_calls();
}

void lock(weft_team* team) noexcept { lane_of(team).lock(); }
void unlock(weft_team* team) noexcept { lane_of(team).unlock(); }

int begin_send(weft_team* team, const weft_buffer* from, std::int32_t to, std::int32_t tag,
               weft_transfer** transfer) noexcept {
  return serve([&] {
    const Envelope envelope = envelope_of(own(team), Tag{tag});
    Request* request = lane_of(team).send(from_plugin(*from), own(team).peers().member(Rank{to}), envelope);
    *transfer = reinterpret_cast<weft_transfer*>(request);
    return Result<>();
  });
}

int begin_receive(weft_team* team, const weft_buffer* into, std::int32_t from, std::int32_t tag,
                  weft_transfer** transfer) noexcept {
  return serve([&] {
    Request& request = lane_of(team).receive(from_plugin(*into), {own(team).context(), Rank{from}, Tag{tag}});
    *transfer = reinterpret_cast<weft_transfer*>(&request);
    return Result<>();
  });
}

int post(weft_team* team, const void* from, Bytes size, std::int32_t to, std::int32_t tag) noexcept {
  return serve([&] {
    own(team).post({from, size}, Rank{to}, Tag{tag});
    return Result<>();
  });
}

int reap_transfer(weft_team* team, weft_transfer** transfer, weft_arrival* arrival) noexcept {
  if (*transfer == nullptr) return 1;
  Request& request = request_of(*transfer);
  if (!request.done()) return 0;
  if (arrival != nullptr) {
    *arrival = {number(request.envelope.source), number(request.envelope.tag),
                request.flags.cancelled || request.failed() ? -1 : request.size};
  }
  lane_of(team).release(request);
  *transfer = nullptr;
  return 1;
}

void cancel(weft_team* team, weft_transfer* receive) noexcept {
  if (!request_of(receive).done()) cancel_receive(lane_of(team), request_of(receive));
}

void wake(weft_team* team, weft_task* task) noexcept {
  Lane& lane = lane_of(team);
  Request& request = *static_cast<Request*>(task->kernel);
  if (request.stage == Request::Stage::waiting) lane.schedule(request);
  lane.watch();
  lane.announce();
}

void knock(weft_team* team, std::int32_t rank) noexcept {
  Lane& lane = lane_of(team);
  const Channel* channel = &lane.channel(own(team).peers().member(Rank{rank}));
  if (channel->remote() != nullptr || (channel->presence().attended.load(std::memory_order_relaxed) & lane.topic) != 0)
    return;
  channel->presence().asked = true;
  lane.node.knock(channel->peer());
}

int check(const weft_team* team) noexcept {
  const Trouble& trouble = static_cast<const PluginTeam*>(team)->trouble;
  return trouble.any() ? serve([&] { return trouble.explain(); }) : MPI_SUCCESS;
}

int has_died(const weft_team* team, std::int32_t rank) noexcept {
  const ProcessName name = static_cast<const PluginTeam*>(team)->peers().member(Rank{rank});
  return has_failed(name) || !Node::is_alive(name) ? 1 : 0;
}

}  // namespace

const weft_team_services team_services{.size = sizeof(weft_team_services),
                                       .fail = record,
                                       .failure_text = failure_text,
                                       .member = member,
                                       .barrier = team_barrier,
                                       .broadcast = team_broadcast,
                                       .allgather = team_allgather,
                                       .allreduce = team_allreduce,
                                       .send = team_send,
                                       .receive = team_receive,
                                       .wait = team_wait,
                                       .poll = team_poll,
                                       .start = start,
                                       .adopt_thread = adopt_thread,
                                       .lock = lock,
                                       .unlock = unlock,
                                       .begin_send = begin_send,
                                       .begin_receive = begin_receive,
                                       .post = post,
                                       .reap = reap_transfer,
                                       .cancel = cancel,
                                       .wake = wake,
                                       .knock = knock,
                                       .check = check,
                                       .has_died = has_died};

}  // namespace weft

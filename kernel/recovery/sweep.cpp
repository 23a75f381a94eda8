#include "kernel/recovery/sweep.hpp"

#include <array>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "kernel/messaging/receiving.hpp"
#include "kernel/messaging/sending.hpp"
#include "kernel/partitioned/stream.hpp"
#include "kernel/recovery/mishaps.hpp"
#include "kernel/recovery/notices.hpp"
#include "kernel/schedule/series.hpp"

namespace weft {
namespace {

// Each under its lane's lock.
constinit std::array<ipc::Nanoseconds, lane_count> sweep_after{};

bool is_posted(const Request& request) {
  return request.flags.kind == Request::Kind::receive && !request.done() && request.stage == Request::Stage::posted;
}

// Says what becomes of the messages of one lane's troubled endpoints.
class Judge {
 public:
  explicit Judge(std::span<const Series* const> troubled) {
    for (const Series* series : troubled) by_twin_[collective_twin(series->endpoint().context())] = series;
  }

  // The error class for all that have this envelope, whoever is at the other end.
  int verdict_on(Envelope envelope) const {
    const Series* const series = series_of(envelope);
    if (series == nullptr) return MPI_SUCCESS;
    const Trouble& trouble = series->endpoint().trouble;
    if (trouble.revoked) return MPIX_ERR_REVOKED;
    const bool is_over = is_collective(envelope) ? trouble.doomed() : trouble.indivisible.load();
    return is_over ? MPIX_ERR_PROC_FAILED : MPI_SUCCESS;
  }

  int verdict_on(const Request& request) const {
    const bool posted = is_posted(request);
    if (!posted && (request.flags.kind != Request::Kind::send || request.done())) return MPI_SUCCESS;
    const int verdict = verdict_on(request.envelope);
    return verdict == MPI_SUCCESS && posted && lacks_source(request) ? MPIX_ERR_PROC_FAILED : verdict;
  }

  // A receiver that had not heard of the revocation would take the next message for one that has been taken back.
  std::optional<CommunicatorName> warning_for(const Request& request) const {
    const bool has_left = request.flags.kind == Request::Kind::send && request.stage != Request::Stage::queued;
    if (!has_left || request.flags.cancelling || is_collective(request.envelope)) return {};
    const Series& series = *series_of(request.envelope);
    return series.endpoint().trouble.revoked ? std::optional(name_of(series)) : std::nullopt;
  }

 private:
  static bool is_collective(Envelope envelope) {
    return envelope.context == collective_twin(envelope.context) && sender_of(envelope) == envelope.source;
  }

  const Series* series_of(Envelope envelope) const {
    const auto found = by_twin_.find(collective_twin(envelope.context));
    return found != by_twin_.end() ? found->second : nullptr;
  }

  bool lacks_source(const Request& receive) const {
    const Series* const series = series_of(receive.envelope);
    if (series == nullptr) return false;
    const Endpoint& endpoint = series->endpoint();
    // One that the program holds is only orphaned.
    if (receive.envelope.source == any_source)
      return receive.endpoint == nullptr && endpoint.trouble.has_unacknowledged();
    // The source may then be in either group.
    if (series->is_inter() && is_collective(receive.envelope)) return false;
    return has_failed(endpoint.peers().member(sender_of(receive.envelope)));
  }

  std::unordered_map<Context, const Series*> by_twin_;
};

struct Sentence {
  Request* request;
  Handle handle;
  int error_class;
  std::optional<CommunicatorName> warning;
};

}  // namespace

bool sweep_trouble(Lane& lane) {
  // Ending a request may end its endpoint, so none is ended while the endpoints are looked at.
  std::vector<Sentence> sentences;
  Series::inspect_troubled(lane.index, [&](std::span<const Series* const> troubled) {
    const Judge judge(troubled);
    lane.requests.for_each([&](Request& request) {
      if (const int verdict = judge.verdict_on(request)) {
        sentences.push_back({&request, request.handle, verdict, judge.warning_for(request)});
      }
    });
    drop_messages_if(lane, [&](const Message& message) {
      const bool concerns_nobody = message.sender == Handle::none || message.channel->lost;
      return concerns_nobody && message.state != Message::State::arriving &&
             judge.verdict_on(message.envelope) != MPI_SUCCESS;
    });
  });
  const std::uint64_t completions = lane.completions;
  for (const auto& [request, handle, error_class, warning] : sentences) {
    if (request->handle != handle || request->done()) continue;
    if (warning && !forewarn(lane, *request->channel, *warning)) continue;
    if (request->flags.kind == Request::Kind::send) {
      cancel_send(lane, *request, error_class);
    } else {
      cancel_receive(lane, *request, error_class);
    }
  }
  if (lane.completions == completions) return false;
  lane.announce();
  return true;
}

bool sweep_trouble_if_due(Lane& lane) {
  if (!has_mishaps()) return false;
  const ipc::Nanoseconds start = ipc::now();
  if (start < sweep_after[lane.index]) return false;
  const bool completed = sweep_trouble(lane);
  // A thread that has lost its core meanwhile must not put off the next for long.
  sweep_after[lane.index] = start + std::min(10 * (ipc::now() - start), Loss::grace);
  return completed;
}

bool is_orphaned(const Request& request) {
  if (request.flags.kind != Request::Kind::receive || request.endpoint == nullptr) return false;
  if (!request.endpoint->trouble.has_unacknowledged() || request.endpoint->trouble.revoked) return false;
  const std::lock_guard lock(*request.lane);
  return is_posted(request) && request.envelope.source == any_source;
}

}  // namespace weft

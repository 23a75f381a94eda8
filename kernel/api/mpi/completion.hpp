// The wait, test and get-status calls. The last are given constant handles, and leave their requests as they are.
// They are templates so that another ABI's arrays are used in place, however long: its AbiHandle converts to and from
// MPI_Request, and it has its own overloads of the first few functions here.
#pragma once

#include "kernel/api/mpi/held_request.hpp"
#include "kernel/api/mpi/request.hpp"
#include "kernel/hook/messages.hpp"
#include "kernel/messaging/point_to_point.hpp"
#include "kernel/messaging/waiting.hpp"
#include "kernel/request/life_cycle.hpp"
#include "kernel/tool/observation.hpp"

namespace weft::mpi {
namespace completion {

inline Status* as_native(Status* status) { return status; }
inline void make_empty(Status& status) { status = empty_status; }
inline void amend(Status& status, auto write) { write(status); }
inline ConstRequests as_native(ConstRequests requests) { return requests; }

template <class AbiHandle, class AbiStatus>
[[gnu::always_inline]] inline Result<> collect(AbiHandle& handle, Held held, AbiStatus* status) {
  constexpr bool retires = !std::is_const_v<AbiHandle>;
  if constexpr (retires) {
    if (held.request == nullptr || !held.request->flags.persistent) handle = MPI_REQUEST_NULL;
  }
  if (held.request != nullptr && held.active) {
    if (retires && observed()) follow_completion(*held.request);
    return retires ? retire(*held.request, as_native(status)) : report(*held.request, as_native(status));
  }
  if (status != nullptr) make_empty(*status);
  return {};
}

// Whether a request that is pending must not be waited for. It stays active, and can yet be matched.
[[gnu::always_inline]] inline bool is_orphan(Held held) { return has_mishaps() && is_orphaned(*held.request); }

[[gnu::cold]] inline Error report_orphan(Held held) {
  const Error error =
      fail(MPIX_ERR_PROC_FAILED_PENDING,
           "a rank that might have sent the message has failed; call MPIX_Comm_ack_failed to go on waiting");
  blame(*held.request->endpoint);
  return error;
}

// The statuses of a call that completes several requests. Their error fields are set only if one of them failed.
template <class AbiStatus>
class Harvest {
 public:
  explicit Harvest(AbiStatus* statuses) : statuses_(statuses) {}

  template <class AbiHandle>
  [[gnu::always_inline]] void add(AbiHandle& handle, Held held, std::size_t index) {
    const Result<> outcome = collect(handle, held, statuses_ == nullptr ? nullptr : statuses_ + count_);
    if (!outcome || failed_) [[unlikely]] {
      record(outcome.error().code, index);
    }
    ++count_;
  }

  [[gnu::cold]] void add_orphan(Held held, std::size_t index) {
    record(report_orphan(held).code, index);
    ++count_;
  }

  // Counts requests whose statuses are filled in. None may have failed before.
  void add_successes(std::size_t count) { count_ += static_cast<int>(count); }

  int count() const { return count_; }
  bool failed() const { return failed_; }
  Result<> outcome() const { return failed_ ? explain() : Result<>{}; }

 private:
  void set_error(int at, int code) {
    if (statuses_ != nullptr) amend(statuses_[at], [=](Status& status) { status.MPI_ERROR = code; });
  }

  [[gnu::cold]] void record(int code, std::size_t index) {
    set_error(count_, code);
    if (std::exchange(failed_, true)) return;
    for (int before = 0; before < count_; ++before) set_error(before, MPI_SUCCESS);
    first_ = index;
    text_ = last_failure();
    scope_ = take_blamed();
  }

  [[gnu::cold]] Result<> explain() const {
    const Error error = fail(MPI_ERR_IN_STATUS, "request {}: {}", first_, text_);
    if (scope_) blame(*scope_);
    return error;
  }

  AbiStatus* statuses_;
  int count_ = 0;
  bool failed_ = false;
  std::size_t first_ = 0;
  std::string text_;
  Ref<ErrorScope> scope_;
};

// Looks through requests for one that is done.
template <class AbiHandle>
class Search {
 public:
  explicit Search(std::span<const AbiHandle> requests) : requests_(requests) {}

  std::span<const AbiHandle> requests() const { return requests_; }

  // Says whether there is nothing to wait for: one is done, none is active, or a handle is bad.
  [[gnu::always_inline]] bool operator()() {
    // The first look finds the lanes, and the second their news. After that, no news means no change.
    if (lanes != 0) {
      const std::int64_t news = news_of(lanes);
      if (std::exchange(news_, news) == news) return false;
    }
    LaneSet seen = lanes;
    for (const AbiHandle& handle : requests_) {
      Result<Held> held = find_request(handle);
      if (held && !held->active) continue;
      const bool pending = held && held->pending();
      if (!pending || is_orphan(*held)) {
        found = static_cast<int>(&handle - requests_.data());
        orphaned = pending;
        return true;
      }
      seen |= held->request->lane->topic;
    }
    lanes = seen;
    return seen == 0;
  }

  int found = MPI_UNDEFINED;
  bool orphaned = false;  // the one that was found
  LaneSet lanes = 0;      // of the pending requests

 private:
  std::span<const AbiHandle> requests_;
  std::int64_t news_ = -1;
};

enum class Blocks : bool { no, yes };

// Says whether the search has ended.
template <class AbiHandle>
[[gnu::always_inline]] inline bool settle(Search<AbiHandle>& search, Blocks blocks) {
  if (search()) return true;
  if (blocks == Blocks::no) {
    // What another thread has completed meanwhile is left for the next test.
    const bool moved = poll_in_test(search.lanes);
    const bool ended = moved && search();
    after_test(search.lanes, moved, ended);
    return ended;
  }
  const auto handles = as_native(search.requests());
  const Awaited::Alternatives alternatives{handles};
  wait_until(search.lanes, std::ref(search), &alternatives);
  return true;
}

template <class AbiHandle>
Result<> complete_one(AbiHandle& handle, int& flag, Status* status) {
  const Held held = WEFT_TRY(find_request(handle));
  flag = !held.pending() || test_for(held.request->lane->topic, [&] { return !held.pending(); });
  if (flag != 0) return collect(handle, held, status);
  return is_orphan(held) ? report_orphan(held) : Result<>{};
}

template <class AbiHandle, class AbiStatus>
Result<> complete_any(std::span<AbiHandle> requests, Blocks blocks, int& index, int& flag, AbiStatus* status) {
  Search<std::remove_const_t<AbiHandle>> search(requests);
  flag = settle(search, blocks);
  index = search.found;
  if (search.orphaned) [[unlikely]] {
    flag = 0;
    return report_orphan(WEFT_TRY(find_request(requests[index])));
  }
  if (index != MPI_UNDEFINED) return collect(requests[index], WEFT_TRY(find_request(requests[index])), status);
  if (flag != 0 && status != nullptr) make_empty(*status);
  return {};
}

template <class AbiHandle, class AbiStatus>
Result<> complete_some(std::span<AbiHandle> requests, Blocks blocks, int& count, std::span<int> indices,
                       AbiStatus* statuses) {
  // One busy source must not starve the others, so all that has come is taken in first.
  LaneSet lanes = 0;
  bool any_done = false;
  for (const MPI_Request handle : requests) {
    const Held held = WEFT_TRY(find_request(handle));
    if (held.pending()) lanes |= held.request->lane->topic;
    any_done |= held.active && !held.pending();
  }
  if (lanes != 0 && !poll_in_test(lanes) && blocks == Blocks::no && !any_done && !has_mishaps()) {
    after_test(lanes, false, false);
    count = 0;
    return {};
  }
  Search<std::remove_const_t<AbiHandle>> search(requests);
  count = settle(search, blocks) && search.found == MPI_UNDEFINED ? MPI_UNDEFINED : 0;
  if (search.found == MPI_UNDEFINED) return {};
  Harvest harvest(statuses);
  for (std::size_t at = search.found; at < requests.size(); ++at) {
    const Held held = WEFT_TRY(find_request(requests[at]));
    const bool pending = held.pending();
    if (!held.active || (pending && !is_orphan(held))) continue;
    indices[harvest.count()] = static_cast<int>(at);
    pending ? harvest.add_orphan(held, at) : harvest.add(requests[at], held, at);
  }
  count = harvest.count();
  return harvest.outcome();
}

template <class AbiHandle>
bool is_finished_send(const AbiHandle& handle) {
  return handle == from_handle<MPI_Request>(RequestPool::finished_send);
}

template <class Handles, std::size_t... At>
[[gnu::always_inline]] inline bool are_finished_sends(Handles handles, std::index_sequence<At...> /*all*/) {
  return (is_finished_send(handles[At]) && ...);
}

// Retires the leading sends that finished at once, which needs no lane. Gives their number.
template <class AbiHandle, class AbiStatus>
[[gnu::always_inline]] inline std::size_t retire_finished(std::span<AbiHandle> requests, AbiStatus* statuses) {
  constexpr std::size_t group = 8;
  std::size_t count = 0;
  // In groups, which take half the time and are alike in every ABI.
  for (; statuses == nullptr && count + group <= requests.size(); count += group) {
    const std::span<AbiHandle, group> next(requests.data() + count, group);
    if (!are_finished_sends(next, std::make_index_sequence<group>())) break;
#pragma GCC unroll 8
    for (AbiHandle& handle : next) handle = MPI_REQUEST_NULL;
  }
  for (; count < requests.size() && is_finished_send(requests[count]); ++count) {
    requests[count] = MPI_REQUEST_NULL;
    if (statuses != nullptr) make_empty(statuses[count]);
  }
  return count;
}

// Retires the leading requests for which that is simple, under one hold of the lane. Gives their number.
template <bool WithStatuses, class AbiHandle, class AbiStatus>
[[gnu::noinline, gnu::flatten]] std::size_t retire_plain(Lane& lane, std::span<AbiHandle> requests, AbiStatus* status) {
  AbiHandle* next = requests.data();
  lane.mutex.if_favoured([&] {
    for (; next != requests.data() + requests.size(); ++next) {
      if (is_finished_send(*next)) {
        *next = MPI_REQUEST_NULL;
        if constexpr (WithStatuses) make_empty(*status++);
        continue;
      }
      MPI_Request handle = *next;
      Request* request = RequestPool::find(reinterpret_cast<std::uintptr_t>(handle));
      if (request == nullptr || request->lane != &lane || !request->done()) break;
      if (!retire_if_plain(lane, *request, handle)) break;
      if (handle == MPI_REQUEST_NULL) *next = handle;
      // The lane is still held, so nothing has taken the request again.
      if constexpr (WithStatuses) {
        amend(*status++,
              [=](Status& own) { describe(&own, request->envelope.source, request->envelope.tag, request->size); });
      }
    }
    return true;
  });
  return next - requests.data();
}

template <class AbiHandle, class AbiStatus>
Result<> complete_all(std::span<AbiHandle> requests, AbiStatus* statuses) {
  std::size_t at = 0;
  if constexpr (!std::is_const_v<AbiHandle>) at = retire_finished(requests, statuses);
  Harvest harvest(statuses);
  harvest.add_successes(at);
  for (; at < requests.size(); ++at) {
    const Held held = WEFT_TRY(find_request(requests[at]));
    if (const std::size_t left = requests.size() - at; left >= smallest_batch && held.pending()) {
      fall_behind_stream(*held.request, left);
    }
    if (held.request != nullptr && !wait_for(*held.request)) [[unlikely]] {
      harvest.add_orphan(held, at);
      continue;
    }
    if constexpr (!std::is_const_v<AbiHandle>) {
      if (held.request != nullptr && !harvest.failed()) {
        Lane& lane = *held.request->lane;
        const std::span rest = requests.subspan(at);
        const std::size_t retired = statuses == nullptr ? retire_plain<false>(lane, rest, statuses)
                                                        : retire_plain<true>(lane, rest, statuses + at);
        harvest.add_successes(retired);
        if (retired > 0) {
          at += retired - 1;
          continue;
        }
      }
    }
    harvest.add(requests[at], held, at);
  }
  return harvest.outcome();
}

template <class AbiHandle, class AbiStatus>
Result<> complete_all_if_done(std::span<AbiHandle> requests, int& flag, AbiStatus* statuses) {
  flag = 0;
  LaneSet polled = 0;
  bool orphans = false;
  for (const MPI_Request handle : requests) {
    const Held held = WEFT_TRY(find_request(handle));
    if (!held.pending()) continue;
    if (is_orphan(held)) {
      orphans = true;
      continue;
    }
    const LaneSet lane = held.request->lane->topic;
    if ((polled & lane) != 0 || !test_for(lane, [&] { return !held.pending(); })) return {};
    polled |= lane;
  }
  flag = !orphans;
  return complete_all(requests, statuses);
}

}  // namespace completion

template <class AbiHandle, class AbiStatus>
Result<> waitall(std::span<AbiHandle> requests, AbiStatus* statuses) {
  return completion::complete_all(requests, statuses);
}

template <class AbiHandle, class AbiStatus>
Result<> waitany(std::span<AbiHandle> requests, int& index, AbiStatus* status) {
  int flag = 0;
  return completion::complete_any(requests, completion::Blocks::yes, index, flag, status);
}

template <class AbiHandle, class AbiStatus>
Result<> waitsome(std::span<AbiHandle> requests, int& count, std::span<int> indices, AbiStatus* statuses) {
  return completion::complete_some(requests, completion::Blocks::yes, count, indices, statuses);
}

template <class AbiHandle, class AbiStatus>
Result<> testall(std::span<AbiHandle> requests, int& flag, AbiStatus* statuses) {
  return completion::complete_all_if_done(requests, flag, statuses);
}

template <class AbiHandle, class AbiStatus>
Result<> testany(std::span<AbiHandle> requests, int& index, int& flag, AbiStatus* status) {
  return completion::complete_any(requests, completion::Blocks::no, index, flag, status);
}

template <class AbiHandle, class AbiStatus>
Result<> testsome(std::span<AbiHandle> requests, int& count, std::span<int> indices, AbiStatus* statuses) {
  return completion::complete_some(requests, completion::Blocks::no, count, indices, statuses);
}

template <class AbiHandle>
Result<> startall(std::span<AbiHandle> requests) {
  for (MPI_Request request : requests) WEFT_TRY(start(request));
  return {};
}

}  // namespace weft::mpi

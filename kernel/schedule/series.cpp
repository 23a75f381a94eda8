#include "kernel/schedule/series.hpp"

#include <algorithm>
#include <mutex>
#include <tuple>

#include "kernel/control/settings.hpp"
#include "kernel/messaging/lane.hpp"
#include "kernel/messaging/messaging.hpp"
#include "kernel/messaging/under_lanes.hpp"
#include "kernel/recovery/mishaps.hpp"
#include "kernel/schedule/engagement.hpp"

namespace weft {
namespace {

constexpr int patience_growth = 8;

constinit std::mutex listing;
constinit Series* first_series = nullptr;

auto name_of(const Tally& tally) { return std::tuple(tally.context, tally.first_member, tally.tag); }

// Another job knows nothing of this one's swaps.
bool can_swap(const Endpoint& endpoint, const Group& local) {
  return local.guests().empty() && endpoint.peers().guests().empty();
}

}  // namespace

constinit std::atomic<bool> Series::paused_ = false;

Series::Series(Endpoint& endpoint, const Group& local, std::uint32_t tag, Edition edition)
    : endpoint_(endpoint),
      local_(local),
      tag_(tag),
      edition_(edition == Edition::first || can_swap(endpoint, local) ? edition : Edition::first),
      context_(endpoint.context()) {
  const std::lock_guard lock(listing);
  next_ = std::exchange(first_series, this);
  if (next_ != nullptr) next_->previous_ = this;
  if (has_mishaps()) assess(endpoint_, local_, context_);
}

Series::~Series() {
  const std::lock_guard lock(listing);
  (previous_ != nullptr ? previous_->next_ : first_series) = next_;
  if (next_ != nullptr) next_->previous_ = previous_;
}

void Series::rename() {
  const std::lock_guard lock(listing);
  context_ = endpoint_.context();
  if (has_mishaps()) assess(endpoint_, local_, context_);
}

void Series::assess_all() {
  const std::lock_guard lock(listing);
  for (Series* series = first_series; series != nullptr; series = series->next_) {
    assess(series->endpoint_, series->local_, series->context_);
  }
}

void Series::inspect_troubled(int lane, const std::function<void(std::span<const Series* const>)>& inspect) {
  std::vector<const Series*> troubled;
  const std::lock_guard lock(listing);
  for (Series* series = first_series; series != nullptr; series = series->next_) {
    const bool is_here = series->context_ != Context{} && lane_of(series->context_) == lane;
    if (is_here && series->endpoint_.trouble.any()) troubled.push_back(series);
  }
  if (!troubled.empty()) inspect(troubled);
}

bool Series::visit(Context context, std::uint32_t tag, const std::function<void(Series&)>& visitor) {
  const std::lock_guard lock(listing);
  Series* series = first_series;
  while (series != nullptr && (series->context_ != context || series->tag_ != tag)) series = series->next_;
  if (series != nullptr) visitor(*series);
  return series != nullptr;
}

bool Series::take(Turn& turn) {
  if (std::exchange(given_back_, false)) {
    turn = {count_ - 1, selection_, engagement_.get()};
    return true;
  }
  if (paused_.load(std::memory_order_acquire)) return false;
  if (count_ >= next_event_) pass_event();
  give(turn);
  return true;
}

void Series::pass_event() {
  if (selection_ == nullptr) adopt(edition_);
  const auto is_due = [&](const Change& change) { return change.at <= count_; };
  if (const auto due = std::ranges::find_if(changes_, is_due); due != changes_.end()) adopt(due->edition);
  changes_.remove_if(is_due);
  if (count_ >= next_attempt_) try_to_engage();
  next_event_ = next_attempt_;
  for (const Change& change : changes_) next_event_ = std::min(next_event_, change.at);
}

void Series::adopt(Edition edition) {
  edition_ = edition;
  selection_ = &Selection::of(edition);
  adopted_at_ = count_;
  if (engagement_) former_ = std::move(engagement_);
  if (former_ && !former_->is_attempting()) former_.reset();
  // The checking mode sees only what goes in messages.
  const bool is_checked = settings().check && can_swap(endpoint_, local_);
  const bool may_engage = engages_ && !is_checked && local_.size() > 1 && !is_inter() && selection_->wants_mover();
  next_attempt_ = may_engage ? count_ + settings().collective_warm_up / 2 : never;
}

// The attempt runs beside the next collectives, so it makes no rank wait for another unless that is far behind.
void Series::try_to_engage() {
  const std::uint64_t uses = count_ - adopted_at_;
  next_attempt_ = never;
  if (local_.node_map() != nullptr || (engagement_ && engagement_->has_crew())) return;
  next_attempt_ = adopted_at_ + std::max<std::uint64_t>(uses, 1) * patience_growth;
  if (!engagement_) engagement_ = make<Engagement>(*this, *selection_);
  engagement_->attempt(*this, count_ + (settings().collective_warm_up + 1) / 2, uses, std::move(former_));
}

Tally Series::tally() const {
  const Group& peers = endpoint_.peers();
  return {context_, std::min(local_.member(Rank{0}).rank, peers.member(Rank{0}).rank), tag_,
          local_.size() + (is_inter() ? peers.size() : 0), count_};
}

std::vector<Tally> Series::pause_all() {
  paused_ = true;
  // Whoever was taking a turn has finished after this.
  under_each_lane([](Lane& /*lane*/) {});
  std::vector<Tally> tallies;
  const std::lock_guard lock(listing);
  for (Series* series = first_series; series != nullptr; series = series->next_) {
    series->was_tallied_ = series->context_ != Context{} && can_swap(series->endpoint_, series->local_);
    if (series->was_tallied_ && series->tally().members > 1) tallies.push_back(series->tally());
  }
  return tallies;
}

void Series::change_all(Edition edition, std::vector<Tally> exceptions) {
  std::ranges::sort(exceptions, {}, name_of);
  const std::lock_guard lock(listing);
  for (Series* series = first_series; series != nullptr; series = series->next_) {
    if (!series->was_tallied_) continue;
    const auto name = name_of(series->tally());
    const auto found = std::ranges::lower_bound(exceptions, name, {}, name_of);
    const std::uint64_t at = found != exceptions.end() && name_of(*found) == name ? found->count : series->count_;
    if (at == never) continue;
    if (!series->changes_.empty() && series->changes_.front().at == at) series->changes_.pop_front();
    series->changes_.push_front({at, edition});
    series->next_event_ = std::min(series->next_event_, at);
  }
}

void Series::resume_all() {
  if (!paused_.exchange(false)) return;
  under_each_lane([](Lane& lane) { lane.announce(); });
}

}  // namespace weft

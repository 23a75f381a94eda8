#include "kernel/guest/informants.hpp"

#include <algorithm>

#include "kernel/messaging/under_lanes.hpp"
#include "kernel/recovery/bulletin.hpp"
#include "kernel/recovery/mishaps.hpp"
#include "kernel/recovery/notices.hpp"

namespace weft {
namespace {

// One tells at once of the other's failure, where a link would take `link_timeout`.
constexpr std::ptrdiff_t usual_count = 2;
// If a whole job has died, only their links tell of it, and so each loss brings in more.
constexpr std::ptrdiff_t more_for_each_loss = 4;
// Bounds the connections that this takes, at either end. Processes beyond it hear from their own job.
constexpr std::ptrdiff_t most_links = 64;
constexpr ipc::Nanoseconds trial_period = ipc::second;

}  // namespace

bool Informants::Informant::has_failed() const { return guest->is_lost() || weft::has_failed(guest->name); }

bool Informants::Informant::has_finalized() const {
  return !has_failed() && (guest->has_ended() || presence->phase >= Presence::Phase::stopping);
}

std::vector<const Guest*> Informants::meet(const std::vector<const Guest*>& guests, Lane& lane, int seniors) {
  seniors_ = seniors;
  lane_ = &lane;
  for (const Guest* guest : guests) {
    // A job that ends with any failure is content with the reviews of those nearby.
    const bool is_needed = !guest->near() || tolerates_failures();
    if (is_needed && std::ranges::count(appointed_, guest, &Informant::guest) == 0)
      candidates_[guest->name.rank] = guest;
  }
  return fill_vacancies();
}

void Informants::review() {
  // Those that have finalized would be taken for failed, as their links cannot be made.
  const bool job_is_over = std::ranges::any_of(
      appointed_, [](const Informant& informant) { return informant.guest->in_world && informant.has_finalized(); });
  if (tolerates_failures() && !job_is_over) fill_vacancies();
  if (ipc::now() - tried_at_ > trial_period) try_links();
}

std::vector<const Guest*> Informants::fill_vacancies() {
  // Each mishap may have been the failure of a senior.
  if (seniors_ - mishap_count >= most_links * (std::ssize(candidates_) + std::ssize(appointed_))) return {};
  const auto losses = std::ranges::count_if(appointed_, &Informant::has_failed);
  const auto wanted = std::min(usual_count + more_for_each_loss * losses, most_links);
  std::vector<const Guest*> chosen;
  for (auto serving = std::ranges::count_if(appointed_, &Informant::serves);
       serving < wanted && !candidates_.empty();) {
    // Ranks that are far apart seldom share a host.
    const std::size_t place = (seniors_ + appointed_.size() * (candidates_.size() / 2)) % candidates_.size();
    const Guest& guest = *candidates_.extract(std::next(candidates_.begin(), std::ptrdiff_t(place))).mapped();
    if (guest.has_ended() || has_failed(guest.name)) continue;
    const GuestOf visit(*lane_);
    Channel& channel = lane_->channel(guest.name);
    appointed_.push_back({&guest, lane_, &channel.presence()});
    subscribe_to_bulletin(*lane_, channel);
    chosen.push_back(&guest);
    ++serving;
  }
  return chosen;
}

void Informants::try_links() {
  tried_at_ = ipc::now();
  for (const Informant& informant : appointed_) {
    if (!informant.guest->ends_unnoticed || !informant.serves()) continue;
    const GuestOf visit(*informant.lane);
    subscribe_to_bulletin(*informant.lane, informant.lane->channel(informant.guest->name));
  }
}

void Informants::forget(const Guest& guest) {
  candidates_.erase(guest.name.rank);
  std::erase_if(appointed_, [&](const Informant& informant) { return informant.guest == &guest; });
}

bool Informants::any_serves() const { return std::ranges::any_of(appointed_, &Informant::serves); }

bool Informants::any_is_near() const {
  return std::ranges::any_of(appointed_,
                             [](const Informant& informant) { return informant.guest->near() && informant.serves(); });
}

bool Informants::one_has_vanished() const {
  return std::ranges::any_of(appointed_, [](const Informant& informant) {
    return informant.guest->near() && informant.serves() && !Node::is_alive(informant.guest->name);
  });
}

}  // namespace weft

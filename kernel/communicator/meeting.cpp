#include "kernel/communicator/meeting.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "kernel/communicator/plain_bytes.hpp"
#include "kernel/control/words.hpp"
#include "kernel/group/algebra.hpp"
#include "kernel/guest/guest_book.hpp"
#include "kernel/schedule/collectives.hpp"
#include "kernel/sharing/shared_segment.hpp"

namespace weft {
namespace {

struct Heading {
  std::int64_t code;
  Bytes size;  // of the text, or of the reason for the error
};

std::string encode(const Members& members) {
  std::string bytes;
  for (int index = 0; index < members.run_count(); ++index) bytes += bytes_of(members.run(index));
  return bytes;
}

Members decode(std::string_view bytes) {
  Members members;
  while (!bytes.empty()) {
    const auto run = take<Run>(bytes);
    members.append(run[0], run.stride, run.size);
  }
  return members;
}

// Gives whether this leader hosts, the contexts, and the remote members.
Result<std::string> swap_groups(const Group& group, OpenedLine& opened) {
  if (!opened) return opened.error();
  LeaderLine& line = **opened;
  if (!line.hosts()) {
    WEFT_TRY(line.send(encode(group.members())));
    return bytes_of(false) + WEFT_TRY(line.receive());
  }
  const std::string remote = WEFT_TRY(line.receive());
  const bool spans_jobs = !group.guests().empty() || !GuestHold(decode(remote)).empty();
  const std::string contexts = bytes_of(mint_for(spans_jobs).mint());
  WEFT_TRY(line.send(contexts + encode(group.members())));
  return bytes_of(true) + contexts + remote;
}

// A member's failure does not end a meeting until it has been told to all in a round.
class Meeting {
 public:
  Meeting(Communicator& local, Rank leader, LeaderLine* line, bool hosting)
      : local_(local), leader_(leader), line_(line), hosting_(hosting) {}

  // Says whether any links join the groups.
  Result<bool> hold() {
    review_guests();
    auto segment = SharedSegment::offer(joined_job()->node_segment);
    for (const std::string& text : WEFT_TRY(round(card_for(segment)))) {
      std::string_view bytes = text;
      cards_.push_back(take<Card>(bytes));
    }
    own_ = cards_[(hosting_ ? 0 : cards_.size() - local_.size()) + number(local_.rank())];
    const bool linked = !std::ranges::all_of(cards_, [&](const Card& card) { return card.is_near(own_); });
    if (linked) WEFT_TRY(agree_on_circle());
    // Nobody sends before all have admitted their guests.
    WEFT_TRY(round(admit()));
    return linked;
  }

 private:
  using Texts = std::vector<std::string>;

  static Result<std::string> card_for(Result<std::unique_ptr<SharedSegment>>& segment) {
    if (!segment) return segment.error();
    return bytes_of(own_card((*segment)->ticket()));
  }

  // Every member's text, the host's group first, or else the first one's failure.
  Result<Texts> round(Result<std::string> own) {
    const std::string text = own ? own.take() : last_failure();
    const std::string entry = bytes_of(Heading{own.error().code, std::ssize(text)}) + text;
    const Bytes size = std::ssize(entry);
    std::vector<Bytes> sizes(local_.size());
    WEFT_TRY(allgather(local_.team(), &size, sizes.data(), sizeof size));
    std::string ours(std::reduce(sizes.begin(), sizes.end()), '\0');
    WEFT_TRY(allgatherv(local_.team(), entry.data(), size, ours.data(), sizes));
    const std::string theirs = WEFT_TRY(share(local_, leader_, line_ != nullptr ? swap(ours) : std::string()));

    const std::string all = hosting_ ? ours + theirs : theirs + ours;
    Texts texts;
    for (std::string_view rest = all; !rest.empty(); rest.remove_prefix(texts.back().size())) {
      const auto heading = take<Heading>(rest);
      texts.emplace_back(rest.substr(0, heading.size));
      if (heading.code != MPI_SUCCESS) return fail(static_cast<int>(heading.code), "{}", texts.back());
    }
    return texts;
  }

  Result<std::string> swap(std::string_view ours) {
    if (!hosting_) WEFT_TRY(line_->send(ours));
    std::string theirs = WEFT_TRY(line_->receive());
    if (hosting_) WEFT_TRY(line_->send(ours));
    return theirs;
  }

  // The places in a round of the other group's members that belong to other jobs.
  std::vector<std::size_t> guests() const {
    std::vector<std::size_t> places(cards_.size() - local_.size());
    std::iota(places.begin(), places.end(), hosting_ ? local_.size() : 0);
    std::erase_if(places, [&](std::size_t place) { return cards_[place].job == own_.job; });
    return places;
  }

  Result<std::string> offer_transports() const {
    std::string offer = bytes_of(hosting_ && local_.rank() == Rank{0} ? WEFT_TRY(host_secret()) : JobSecret{});
    for (const std::string& title : circle_transports()) offer += title + "\n";
    return offer;
  }

  Result<> agree_on_circle() {
    const Texts offers = WEFT_TRY(round(offer_transports()));
    const auto titles_in = [](std::string_view offer) { return split(offer.substr(sizeof(JobSecret)), '\n'); };
    std::string_view first = offers.front();
    Circle::Terms terms{take<JobSecret>(first), "", true};
    for (const Card& card : cards_) terms.one_machine &= card.machine.network == own_.machine.network;
    std::string cause = "they have none in common";
    for (const std::string_view title : titles_in(offers.front())) {
      const auto has_it = [&](const std::string& offer) { return std::ranges::count(titles_in(offer), title) > 0; };
      if (title.empty() || !std::ranges::all_of(offers, has_it)) continue;
      terms.transport = title;
      if (Result<Texts> addresses = round(enter_circle(terms))) {
        addresses_ = addresses.take();
        return {};
      }
      cause = last_failure();
    }
    return fail(MPI_ERR_OTHER, "the jobs have no transport between them: {}", cause);
  }

  // Gives this process's address there.
  Result<std::string> enter_circle(const Circle::Terms& terms) {
    if (std::ranges::all_of(guests(), [&](std::size_t place) { return cards_[place].is_near(own_); })) {
      return std::string();
    }
    circle_ = WEFT_TRY(join_circle(terms));
    return circle_->transport->address();
  }

  Result<std::string> admit() const {
    for (const std::size_t place : guests()) {
      const Card& card = cards_[place];
      WEFT_TRY(card.is_near(own_) ? admit_near(card) : admit_far(card, circle_, addresses_[place]));
    }
    return std::string();
  }

  Communicator& local_;
  Rank leader_;
  LeaderLine* line_;
  bool hosting_;
  Card own_{};
  std::vector<Card> cards_;
  std::shared_ptr<Circle> circle_;
  Texts addresses_;
};

}  // namespace

Result<Ref<Communicator>> connect_groups(Communicator& local, Rank leader, OpenedLine line) {
  const std::string news =
      WEFT_TRY(share(local, leader, local.rank() == leader ? swap_groups(local.group(), line) : std::string()));
  std::string_view bytes = news;
  const auto hosting = take<bool>(bytes);
  const auto contexts = take<ContextBlock>(bytes);
  WEFT_TRY(contexts.check());
  Ref<Group> remote = make_group(decode(bytes), local.session());
  if (const int shared = intersect(local.group(), *remote)->size(); shared > 0) {
    return fail(MPI_ERR_GROUP, "{} processes are in both groups, but the groups must be disjoint", shared);
  }
  if (*line) (*line)->settle(*remote, contexts.own());
  const bool spans_jobs = !local.group().guests().empty() || !remote->guests().empty();
  const bool linked = spans_jobs && WEFT_TRY(Meeting(local, leader, line->get(), hosting).hold());
  Ref<Communicator> connected = make_intercommunicator(contexts, local.rank(), &local.group(), std::move(remote));
  if (spans_jobs) watch_guests(*connected, local.group());
  // A process that ended before the links to it were made would be taken for failed.
  if (linked) WEFT_TRY(barrier(connected->whole().team()));
  return connected;
}

Result<std::string> share(Communicator& local, Rank leader, Result<std::string> outcome) {
  std::string text = outcome ? outcome.take() : last_failure();
  Heading heading{outcome.error().code, std::ssize(text)};
  WEFT_TRY(broadcast(local.team(), &heading, sizeof heading, leader));
  text.resize(heading.size);
  WEFT_TRY(broadcast(local.team(), text.data(), heading.size, leader));
  if (heading.code != MPI_SUCCESS) return fail(static_cast<int>(heading.code), "{}", text);
  return text;
}

}  // namespace weft

#include "kernel/recovery/agreement.hpp"

#include <algorithm>
#include <array>

#include "kernel/communicator/plain_bytes.hpp"
#include "kernel/messaging/lane.hpp"
#include "kernel/recovery/courier.hpp"
#include "kernel/recovery/mishaps.hpp"
#include "kernel/recovery/notices.hpp"
#include "kernel/schedule/collectives.hpp"

namespace weft {
namespace {

using Word = Consensus::Word;

// What a rank has sent before it finalized has long been taken in by then.
constexpr ipc::Nanoseconds parting_time = 300 * ipc::millisecond;

struct Heading {
  Context context;
  std::uint32_t serial;
  Word word;
};

struct Letter {
  ProcessName from;
  Word word;
  Ballot ballot;
};

// The agreements of one communicator, from the first letter until no member can ask for the decision any more.
struct Docket {
  struct Case {
    std::vector<Letter> unread;
    std::string decision;  // the letter that tells it; empty until there is one
  };

  std::map<std::uint32_t, Case> cases;
  std::uint32_t closed = 0;  // all members have decided the agreements before this
};

// Each is guarded by its lane's lock.
std::map<Context, Docket>& dockets_of(const Lane& lane) {
  static auto& dockets = *new std::array<std::map<Context, Docket>, lane_count>;
  return dockets[lane.index];
}

}  // namespace

Ballot Agreement::own_ballot() const {
  const Group& members = communicator_.whole().group();
  Ballot ballot;
  ballot.flags[communicator_.comes_first() ? 0 : 1] = flag_;
  int acknowledged = communicator_.trouble.acknowledged;
  for (const Loss& loss : losses_in(members, members)) {
    ballot.failed[number(members.rank_of(loss.process).value_or(Rank{}))] = acknowledged-- > 0;
  }
  return ballot;
}

Result<> Agreement::start(Lane& lane) {
  Communicator& whole = communicator_.whole();
  serial_ = whole.trouble.agreements++;
  auto& cases = dockets_of(lane)[whole.context()].cases;
  cases.try_emplace(serial_);
  Ballot own = own_ballot();
  own.oldest_open = std::ranges::find_if(cases, [](const auto& entry) { return entry.second.decision.empty(); })->first;
  const auto tell = [this, &lane, &whole](int to, Word word, const Ballot& ballot) {
    // After a failure, the addressee may have its decision and be computing.
    Courier::of(lane).send(lane.channel(whole.group().member(Rank{to})), Courier::Subject::agreement,
                           bytes_of(Heading{whole.context(), serial_, word}) + ballot.encode(),
                           Courier::Urgent{consensus_->misses_anybody() && word != Word::decision});
  };
  consensus_.emplace(number(whole.rank()), whole.size(), std::move(own),
                     Consensus::Means{tell, [this](Ballot& decision) { complete(decision); }});
  mishaps_seen_ = -1;
  return {};
}

// Letters come first: a decision may be the last thing that its sender did.
bool Agreement::note_news(Lane& lane) {
  Communicator& whole = communicator_.whole();
  const Group& members = whole.group();
  const std::vector<Letter> letters = std::exchange(dockets_of(lane)[whole.context()].cases[serial_].unread, {});
  for (const Letter& letter : letters) {
    const std::optional<Rank> from = members.rank_of(letter.from);
    const bool names_members = letter.ballot.failed.empty() || letter.ballot.failed.rbegin()->first < members.size();
    if (from && names_members) consensus_->hear(number(*from), letter.word, letter.ballot);
  }
  if (const int count = mishap_count; std::exchange(mishaps_seen_, count) == count) return !letters.empty();
  for (const auto& [rank, acknowledged] : own_ballot().failed) consensus_->note_failure(rank);
  return true;
}

// Only one who is asked after a failure can have left.
bool Agreement::note_departures(Lane& lane) {
  bool noted = false;
  for (const int rank : consensus_->misses_anybody() ? std::span(consensus_->awaited()) : std::span<const int>()) {
    const Channel& channel = lane.channel(communicator_.whole().group().member(Rank{rank}));
    if (channel.presence().phase != Presence::Phase::stopped && !channel.has_ended()) continue;
    const ipc::Nanoseconds now = ipc::now();
    if (now - stopped_since_.try_emplace(rank, now).first->second < parting_time) continue;
    consensus_->note_departure(rank);
    noted = true;
  }
  return noted;
}

Progress Agreement::advance(Lane& lane, Driver /*driver*/) {
  if (!note_news(lane) && !note_departures(lane)) return Progress::none;
  consensus_->advance();
  if (!consensus_->decision()) return Progress::some;
  decision_ = *consensus_->decision();
  conclude(lane);
  return Progress::done;
}

void Agreement::conclude(Lane& lane) {
  const Context context = communicator_.whole().context();
  Docket& docket = dockets_of(lane)[context];
  if (!tolerates_failures()) {
    // Nobody is going to ask again.
    docket.cases.erase(serial_);
    if (docket.cases.empty()) dockets_of(lane).erase(context);
    return;
  }
  docket.cases[serial_].decision = bytes_of(Heading{context, serial_, Word::decision}) + decision_.encode();
  docket.closed = std::max(docket.closed, decision_.oldest_open);
  docket.cases.erase(docket.cases.begin(), docket.cases.lower_bound(docket.closed));
}

void Agreement::hear(Lane& lane, Channel& from, std::string_view letter) {
  if (letter.size() < sizeof(Heading)) return;
  const auto heading = take<Heading>(letter);
  std::optional<Ballot> ballot = Ballot::decode(letter);
  Docket& docket = dockets_of(lane)[heading.context];
  if (!ballot || heading.serial < docket.closed) return;
  Docket::Case& subject = docket.cases[heading.serial];
  if (subject.decision.empty()) {
    subject.unread.push_back({from.process(), heading.word, std::move(*ballot)});
  } else if (heading.word != Word::decision) {
    Courier::of(lane).send(from, Courier::Subject::agreement, subject.decision, Courier::Urgent::no);
  }
}

Result<> Agreement::finish(Status& /*status*/) {
  for (const auto& [rank, acknowledged] : decision_.failed)
    learn_of_loss(communicator_.whole().group().member(Rank{rank}));
  return {};
}

Result<> FlagAgreement::finish(Status& status) {
  WEFT_TRY(Agreement::finish(status));
  Communicator& comm = communicator();
  result_ = decision().flags[comm.inter() && comm.comes_first() ? 1 : 0];
  for (const auto& [rank, acknowledged] : decision().failed) {
    if (acknowledged) continue;
    const ProcessName failed = comm.whole().group().member(Rank{rank});
    return fail(MPIX_ERR_PROC_FAILED, "rank {} has failed, and not all ranks had acknowledged that",
                number(comm.peers().rank_of(failed).value_or(comm.group().rank_of(failed).value_or(Rank{}))));
  }
  return {};
}

Result<> await_survivors(Communicator& communicator) {
  // Another job may not tolerate failures, and all must go the same way.
  if (tolerates_failures() && communicator.whole().group().guests().empty()) {
    Agreement agreement(communicator, 0);
    return run(communicator, agreement);
  }
  const Result<> passed = barrier(communicator.whole().team());
  return is_mishap(passed.error().code) ? Result<>() : passed;
}

}  // namespace weft

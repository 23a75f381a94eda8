#include "kernel/schedule/inquiry.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "kernel/messaging/active_port.hpp"
#include "kernel/messaging/idleness.hpp"
#include "kernel/messaging/sending.hpp"

namespace weft {
namespace {

using ipc::millisecond;
using ipc::Nanoseconds;

constexpr Nanoseconds look_period = 50 * millisecond;
// A rank asks again each time that its wait has doubled, without limit. A question restarts the wait of the rank that
// hears it, and one with idle threads must wait undisturbed for doubtful_wait before credit is extended.
constexpr Nanoseconds shortest_patience = 200 * millisecond;
constexpr int questions_per_look = 8;
// Any further peers of a run that gives up find out by asking.
constexpr int most_announced = 64;

struct alignas(ipc::line_pair) LaneInquiry : Inquiry {};
constinit std::array<LaneInquiry, lane_count> inquiries{};

// The messages of a plan in one direction between two ranks.
struct Flow {
  std::int64_t messages;
  Bytes bytes;

  bool operator==(const Flow&) const = default;
};

bool is_remote(const Description& call, int peer) { return peer >= call.asked.size; }
int rank_of(const Description& call, int peer) { return is_remote(call, peer) ? peer - call.asked.size : peer; }

Channel& channel_to(Lane& lane, const Description& call, int peer) {
  return lane.channel((is_remote(call, peer) ? call.endpoint.peers() : call.local).member(Rank{rank_of(call, peer)}));
}

Error disagreement(int rank) {
  return fail(MPI_ERR_NOT_SAME,
              "rank {} is in another collective, or gave it another root or amount of data; all ranks must make the "
              "same collective calls in the same order",
              rank);
}

Error desertion(int rank) {
  return fail(MPI_ERR_NOT_SAME,
              "rank {} has left this collective without the exchange that this rank waits for: its call failed, or "
              "was another, or had another root or amount of data",
              rank);
}

}  // namespace

struct Inquiry::Note {
  enum class Kind : std::int32_t { question, over, differs };

  Name name;
  Kind kind;
  std::int32_t collective;
  // Each of the two ranks as a peer of the other.
  std::int32_t sender;
  std::int32_t receiver;
  Flow sent;
  Flow received;

  Note reply(Kind verdict) const { return {name, verdict, collective, receiver, sender}; }
};

Inquiry& Inquiry::of(const Lane& lane) { return inquiries[lane.index]; }

bool Inquiry::Latest::holds(const Name& name) const {
  const auto held = std::span(names_).first(std::min(count_, names_.size()));
  return std::ranges::count(held, name) +
             std::ranges::count(held, Name{name.context, Description::every_turn, name.tag}) >
         0;
}

PlanRun* Inquiry::find(const Name& name) const {
  PlanRun* run = running_.front();
  while (run != nullptr && name_of(run->call()) != name) run = running_.after(*run);
  return run;
}

// A note must not overtake what the collective has sent. One that cannot leave now is dropped, as the question returns.
void Inquiry::tell(Channel& channel, const Note& note) {
  if (!channel.backlog.empty() || channel.has_notes()) return;
  send_in_one_frame(channel, {&note, sizeof note}, {inquiry_context, Rank{0}, active_tag});
}

Inquiry::Note Inquiry::note_for(const PlanRun& run, int peer) {
  const weft_question& asked = run.call().asked;
  Note note{name_of(run.call()), Note::Kind::question, asked.collective,
            is_remote(run.call(), peer) ? asked.remote_size + asked.rank : asked.rank, peer};
  for (const weft_step& step : run.steps()) {
    if ((step.action != WEFT_SEND && step.action != WEFT_RECEIVE) || step.peer != peer) continue;
    Flow& flow = step.action == WEFT_SEND ? note.sent : note.received;
    ++flow.messages;
    if (!run.call().has_private_lengths()) flow.bytes += step.length;
  }
  return note;
}

void Inquiry::announce_end(Lane& lane, const PlanRun& run) {
  int told = 0;
  for (const weft_step& step : run.steps()) {
    if ((step.action != WEFT_SEND && step.action != WEFT_RECEIVE) || ++told > most_announced) continue;
    Note note = note_for(run, step.peer);
    note.kind = Note::Kind::over;
    if (Channel& channel = channel_to(lane, run.call(), step.peer); !channel.has_ended()) tell(channel, note);
  }
}

bool Inquiry::look_at_stalls(Lane& lane) {
  if (running_.empty()) return false;
  const Nanoseconds now = ipc::now();
  if (now < next_look_) return false;
  next_look_ = now + look_period;
  int questions_left = questions_per_look;
  bool gave_up = false;
  for (PlanRun* run = running_.front(); run != nullptr; run = running_.after(*run)) {
    gave_up |= look_at(lane, *run, now, questions_left);
  }
  if (gave_up) lane.announce();
  return gave_up;
}

bool Inquiry::look_at(Lane& lane, PlanRun& run, Nanoseconds now, int& questions_left) {
  PlanRun::Stall& stall = run.stall;
  if (stall.step != run.position()) stall = {run.position(), now, now + shortest_patience};
  if (run.call().endpoint.trouble.any()) return false;
  const int peer = run.awaited_peer();
  if (now < stall.next_question || peer == WEFT_NOBODY || questions_left == 0) return false;
  Channel& channel = channel_to(lane, run.call(), peer);
  if (channel.has_ended()) {
    // What it sent last has come in by the next look.
    if (!std::exchange(stall.peer_ended, true)) return false;
    run.give_up(
        lane, fail(MPI_ERR_OTHER, "rank {} has ended without its part in this collective", rank_of(run.call(), peer)));
    return true;
  }
  --questions_left;
  stall.next_question = now + (now - stall.since);
  tell(channel, note_for(run, peer));
  return false;
}

void Inquiry::ask_again() {
  const Nanoseconds now = ipc::now();
  for (PlanRun* run = running_.front(); run != nullptr; run = running_.after(*run)) {
    PlanRun::Stall& stall = run->stall;
    const bool is_new = stall.step != run->position();
    stall = {run->position(), std::min(is_new ? now : stall.since, now - doubtful_wait), now,
             !is_new && stall.peer_ended};
  }
}

bool Inquiry::is_inquiring() const {
  const Nanoseconds soon = ipc::now() + 2 * shortest_patience;
  for (const PlanRun* run = running_.front(); run != nullptr; run = running_.after(*run)) {
    if (run->awaited_peer() != WEFT_NOBODY && (run->stall.step != run->position() || run->stall.next_question < soon)) {
      return true;
    }
  }
  return false;
}

void Inquiry::hear(Lane& lane, Channel& channel, const std::byte* bytes, Bytes size) {
  Note note{};
  if (size != sizeof note) return;
  std::memcpy(&note, bytes, sizeof note);
  if (note.kind == Note::Kind::question) return answer(lane, channel, note);
  PlanRun* const run = find(note.name);
  if (run == nullptr) return;
  if (note.kind == Note::Kind::differs) return run->give_up(lane, disagreement(rank_of(run->call(), note.sender)));
  if (run->lacks_match_from(note.sender)) run->give_up(lane, desertion(rank_of(run->call(), note.sender)));
}

void Inquiry::answer(Lane& lane, Channel& channel, const Note& question) {
  PlanRun* const run = find(question.name);
  if (run == nullptr) {
    const bool over = ended_.holds(question.name) || refused_.holds(question.name);
    if (over) tell(channel, question.reply(Note::Kind::over));
    return;
  }
  const Note own = note_for(*run, question.sender);
  if (own.collective == question.collective && own.sent == question.received && own.received == question.sent) return;
  tell(channel, question.reply(Note::Kind::differs));
  run->give_up(lane, disagreement(rank_of(run->call(), question.sender)));
}

}  // namespace weft

#include "kernel/communicator/found.hpp"

#include <bit>
#include <cstring>
#include <vector>

#include "kernel/communicator/notes.hpp"
#include "kernel/control/job.hpp"
#include "kernel/group/algebra.hpp"
#include "kernel/schedule/collectives.hpp"

namespace weft {
namespace {

template <class T>
std::string bytes_of(const T& value) {
  static_assert(std::has_unique_object_representations_v<T>);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Reads what bytes_of wrote, and steps over it.
template <class T>
T take(std::string_view& bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  bytes.remove_prefix(sizeof value);
  return value;
}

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

// Word that all members have come goes up a binomial tree, in which a rank's parent lacks its lowest bit, and rank 0's
// contexts go down it. Waiting for all means that nobody sends to a process that is still between two sessions: a
// sender that finalizes does not stay for a receiver that has no session.
std::string agree_on_contexts(const Group& group, Rank rank, std::string_view subject) {
  const auto own = static_cast<unsigned>(number(rank));
  const auto size = static_cast<unsigned>(group.size());
  const unsigned lowest_bit = own == 0 ? std::bit_ceil(size) : own & -own;
  std::vector<ProcessName> children;
  for (unsigned bit = lowest_bit / 2; bit > 0; bit /= 2) {
    if (own + bit < size) children.push_back(group.member(Rank{static_cast<int>(own + bit)}));
  }
  for (const ProcessName child : children) await_note(child, subject);
  std::string contexts;
  if (own == 0) {
    contexts = bytes_of(own_mint().mint());
  } else {
    const ProcessName parent = group.member(Rank{static_cast<int>(own - lowest_bit)});
    send_note(parent, subject, "");
    contexts = await_note(parent, subject);
  }
  for (const ProcessName child : children) send_note(child, subject, contexts);
  return contexts;
}

// The leaders swap their groups, and the one with the lesser name chooses the contexts. It also sends first, since a
// long note may wait for its reader. Gives the contexts followed by the remote members.
Result<std::string> meet(const Group& group, const FindContact& find_contact) {
  const Contact contact = WEFT_TRY(find_contact());
  if (group.rank_of(contact.leader)) {
    return fail(MPI_ERR_RANK, "the remote leader is in the local group, but the two groups must be disjoint");
  }
  const std::string_view subject = contact.occasion.subject();
  if (joined_job()->self < contact.leader) {
    const std::string contexts = bytes_of(own_mint().mint());
    send_note(contact.leader, subject, contexts + encode(group.members()));
    return contexts + await_note(contact.leader, subject);
  }
  std::string note = await_note(contact.leader, subject);
  send_note(contact.leader, subject, encode(group.members()));
  return note;
}

// Gives all members the leader's outcome: its text, or its error.
Result<std::string> share(Communicator& local, Rank leader, Result<std::string> outcome) {
  std::string text = outcome ? outcome.take() : last_failure();
  struct {
    std::int64_t code;
    Bytes size;
  } header{outcome.error().code, std::ssize(text)};
  WEFT_TRY(broadcast(local.team(), &header, sizeof header, leader));
  text.resize(header.size);
  WEFT_TRY(broadcast(local.team(), text.data(), header.size, leader));
  if (header.code != MPI_SUCCESS) return fail(static_cast<int>(header.code), "{}", text);
  return text;
}

}  // namespace

// The second character keeps a string from ever equalling a context and a number.
Occasion::Occasion(Kind kind, std::string_view tag) : subject_(bytes_of(kind).append("s").append(tag)) {}

Occasion::Occasion(Kind kind, const Communicator& communicator, Tag tag)
    : subject_(bytes_of(kind) + "c" + bytes_of(communicator.context()) + bytes_of(tag)) {}

Result<Ref<Communicator>> found(Group& group, Session* session, const Occasion& occasion) {
  const std::optional<Rank> rank = group.own_rank();
  if (!rank) return Ref<Communicator>{};

  const std::string note = agree_on_contexts(group, *rank, occasion.subject());
  std::string_view bytes = note;
  const auto contexts = take<ContextBlock>(bytes);
  WEFT_TRY(contexts.check());
  return make<Communicator>(contexts, *rank, in_session(group, session));
}

Result<Ref<Communicator>> connect_groups(Communicator& local, Rank leader, const FindContact& find_contact) {
  const std::string news =
      WEFT_TRY(share(local, leader, local.rank() == leader ? meet(local.group(), find_contact) : std::string{}));
  std::string_view bytes = news;
  const auto contexts = take<ContextBlock>(bytes);
  WEFT_TRY(contexts.check());
  Ref<Group> remote = make_group(decode(bytes), local.session());
  if (const int shared = intersect(local.group(), *remote)->size(); shared > 0) {
    return fail(MPI_ERR_GROUP, "{} processes are in both groups, but the groups must be disjoint", shared);
  }
  return make_intercommunicator(contexts, local.rank(), &local.group(), std::move(remote));
}

}  // namespace weft

#include "kernel/communicator/found.hpp"

#include <bit>
#include <vector>

#include "kernel/communicator/meeting.hpp"
#include "kernel/communicator/notes.hpp"
#include "kernel/communicator/plain_bytes.hpp"
#include "kernel/control/job.hpp"
#include "kernel/group/algebra.hpp"

namespace weft {
namespace {

// Part of a subject, so that the notes of an attempt that a failure has ended mean nothing to one with the survivors.
std::size_t fingerprint_of(const Group& group) {
  std::string runs;
  for (int index = 0; index < group.members().run_count(); ++index) runs += bytes_of(group.members().run(index));
  return std::hash<std::string>()(runs);
}

// Word that all members have come goes up a binomial tree, in which a rank's parent lacks its lowest bit, and rank 0's
// contexts go down it. Waiting for all means that nobody sends to a process that is still between two sessions: a
// sender that finalizes does not stay for a receiver that has no session.
Result<std::string> agree_on_contexts(const Group& group, Rank rank, const Occasion& occasion) {
  const std::string subject = bytes_of(fingerprint_of(group)).append(occasion.subject());
  const CheckHope check_hope = [&]() -> Result<> {
    WEFT_TRY(occasion.check());
    return check_members(group);
  };
  WEFT_TRY(check_hope());
  const auto own = static_cast<unsigned>(number(rank));
  const auto size = static_cast<unsigned>(group.size());
  const unsigned lowest_bit = own == 0 ? std::bit_ceil(size) : own & -own;
  std::vector<ProcessName> children;
  for (unsigned bit = lowest_bit / 2; bit > 0; bit /= 2) {
    if (own + bit < size) children.push_back(group.member(Rank{static_cast<int>(own + bit)}));
  }
  for (const ProcessName child : children) WEFT_TRY(await_note(child, subject, check_hope));
  std::string contexts;
  if (own == 0) {
    contexts = bytes_of(mint_for(!group.guests().empty()).mint());
  } else {
    const ProcessName parent = group.member(Rank{static_cast<int>(own - lowest_bit)});
    send_note(parent, subject, "");
    contexts = WEFT_TRY(await_note(parent, subject, check_hope));
  }
  for (const ProcessName child : children) send_note(child, subject, contexts);
  return contexts;
}

class NoteLine final : public LeaderLine {
 public:
  NoteLine(const Group& local, Contact contact) : contact_(std::move(contact)), subject_(contact_.occasion.subject()) {
    if (contact_.group) subject_ += bytes_of(fingerprint_of(local) ^ fingerprint_of(*contact_.group));
  }

  bool hosts() const override { return joined_job()->self < contact_.leader; }
  Result<> send(std::string_view text) override {
    send_note(contact_.leader, subject_, text);
    return {};
  }
  Result<std::string> receive() override {
    return await_note(contact_.leader, subject_, [this]() -> Result<> {
      WEFT_TRY(contact_.occasion.check());
      if (contact_.group) return check_members(*contact_.group);
      return has_failed(contact_.leader) ? fail(MPIX_ERR_PROC_FAILED, "the remote leader has failed") : Result<>();
    });
  }
  void settle(const Group& remote, Context context) override {
    contact_.group = &remote;
    subject_ += bytes_of(context);
  }

 private:
  Contact contact_;
  std::string subject_;
};

OpenedLine open_line(const Group& group, const FindContact& find_contact) {
  Contact contact = WEFT_TRY(find_contact());
  if (group.rank_of(contact.leader)) {
    return fail(MPI_ERR_RANK, "the remote leader is in the local group, but the two groups must be disjoint");
  }
  return {std::make_unique<NoteLine>(group, std::move(contact))};
}

}  // namespace

// The second character keeps a string from ever equalling a context and a number.
Occasion::Occasion(Kind kind, std::string_view tag) : subject_(bytes_of(kind).append("s").append(tag)) {}

Occasion::Occasion(Kind kind, const Communicator& communicator, Tag tag)
    : subject_(bytes_of(kind) + "c" + bytes_of(communicator.context()) + bytes_of(tag)),
      communicator_(CommunicatorName::of(communicator.context(), communicator.group(), communicator.peers())) {}

Result<> Occasion::check() const { return communicator_ && is_revoked(*communicator_) ? revocation() : Result<>(); }

Result<Ref<Communicator>> found(Group& group, Session* session, const Occasion& occasion) {
  const std::optional<Rank> rank = group.own_rank();
  if (!rank) return Ref<Communicator>{};

  const std::string note = WEFT_TRY(agree_on_contexts(group, *rank, occasion));
  std::string_view bytes = note;
  const auto contexts = take<ContextBlock>(bytes);
  WEFT_TRY(contexts.check());
  return make<Communicator>(contexts, *rank, in_session(group, session));
}

Result<Ref<Communicator>> connect_groups(Communicator& local, Rank leader, const FindContact& find_contact) {
  return connect_groups(local, leader,
                        local.rank() == leader ? open_line(local.group(), find_contact) : OpenedLine(nullptr));
}

}  // namespace weft

// Accounts holds what all ranks have told of their waits, and answers the questions that take more than one of them.
#pragma once

#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "ipc/message.hpp"
#include "tools/mpiexec/hangs/findings.hpp"
#include "tools/mpiexec/hangs/phrases.hpp"

namespace weft::launch {

using Account = Weft__Account__Account;
using Wait = Weft__Account__Wait;

inline std::span<Wait* const> waits_in(const Account& account) { return {account.waits, account.n_waits}; }
inline std::span<Need* const> needs_of(const Wait& wait) { return {wait.needs, wait.n_needs}; }
inline std::span<Need* const> pending_in(const Account& account) { return {account.pending, account.n_pending}; }
inline std::span<Need* const> unreceived_in(const Account& account) {
  return {account.unreceived, account.n_unreceived};
}

struct NearMiss {
  int rank;
  std::string text;
};

class Accounts {
 public:
  // The findings must outlive it.
  explicit Accounts(const Findings& findings);

  int size() const { return static_cast<int>(accounts_.size()); }
  // Empty for a rank that has not answered.
  const Account& of(int rank) const;
  // The members that have not begun a collective, in order. None for any other need.
  std::span<const int> absent_from(const Need& need) const;
  // See WaitGraph. A rank that polls counts as waiting for its requests.
  std::vector<int> cycle() const;
  // Messages that are nearly what a rank waits for, at most one for each; and collectives that differ among their
  // ranks.
  std::vector<NearMiss> near_misses() const;

 private:
  // A communicator's context and first member, and the ordinal of a collective.
  using Occasion = std::tuple<std::uint64_t, int, std::uint64_t>;
  struct Attendance {
    const Need* need = nullptr;
    std::map<std::string, std::vector<int>> present;  // by what they take it for
    std::vector<int> absent;
  };

  static Occasion occasion_of(const Need& need) { return {need.team->context, need.team->first_member, need.ordinal}; }
  std::vector<const Need*> all_needs_of(int rank) const;
  std::vector<int> members_of(const Weft__Account__Team& team) const;
  void find_absent(Attendance& attendance) const;

  const Findings& findings_;
  std::vector<ipc::Unpacked<Account>> accounts_;
  std::map<Occasion, Attendance> collectives_;
};

}  // namespace weft::launch

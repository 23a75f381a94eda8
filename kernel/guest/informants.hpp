// Informants are the few processes of one other job through which this one learns of all failures there, since no agent
// may tell it. They send their bulletin, and their own end breaks a link. Links to all would cost too much.
#pragma once

#include <map>
#include <vector>

#include "ipc/clock.hpp"
#include "kernel/guest/guest.hpp"

namespace weft {

class Lane;

// Used under the guest book's lock, with no lane held.
class Informants {
 public:
  // After a meeting, at which `seniors` processes of this job came before this one. Gives those that it has appointed.
  std::vector<const Guest*> meet(const std::vector<const Guest*>& guests, Lane& lane, int seniors);
  // While an endpoint connects the jobs: replaces those that have gone, and tries the links that cannot tell.
  void review();
  void forget(const Guest& guest);

  bool any_serves() const;
  bool any_is_near() const;
  // Makes a system call for each near one.
  bool one_has_vanished() const;

 private:
  struct Informant {
    bool has_failed() const;
    bool has_finalized() const;
    bool serves() const { return !has_failed() && !has_finalized(); }

    const Guest* guest;
    Lane* lane;
    const Presence* presence;  // the guest's, or its mirror at this end of the link
  };

  std::vector<const Guest*> fill_vacancies();
  void try_links();

  std::vector<Informant> appointed_;
  std::map<Rank, const Guest*> candidates_;
  Lane* lane_ = nullptr;  // of the latest meeting
  int seniors_ = 0;
  ipc::Nanoseconds tried_at_ = 0;
};

}  // namespace weft

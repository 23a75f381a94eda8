// Director leads, from the root, the MPI jobs that the ranks form: it chooses and swaps their transports, and answers
// the `weft` command, whichever host that runs on.
#pragma once

#include "tools/mpiexec/members/status.hpp"
#include "tools/mpiexec/verdict.hpp"

namespace weft::launch {

class Director {
 public:
  // `command` is what `weft ps` shows.
  Director(EventLoop& loop, Tree& tree, const Census& census, const Verdict& verdict,
           const std::vector<std::string>& command);
  Director(const Director&) = delete;

  // For a rank whose host can no longer tell of its end.
  void write_off(int rank);
  // Tells the user who waits for whom, if MPI is in use, and then goes on.
  void report_waits(const std::function<void()>& then);

 private:
  void hear(const Weft__Tree__Statement& statement);
  Company& admit(int generation, const Weft__Agent__Join& join);
  void dismiss(int generation, int rank);
  Roster::Reach reach_of(int generation);
  Swapper::Events events_of(int generation);
  Sentinel::Events alarms_of(int generation);

  void answer(const Weft__Tree__Query& query, int host);
  void swap(const std::shared_ptr<Recipient>& asker, const Weft__Agent__AskSwap& request);
  void explain(const std::shared_ptr<Recipient>& asker);
  // Null, after a refusal, if there is none.
  Company* company_for(Recipient& asker);
  // That of the oldest generation that is not over; null if there is none.
  Company* present_company();

  EventLoop& loop_;
  Tree& tree_;
  const Verdict& verdict_;
  JobFacts job_;
  std::map<int, Company> companies_;  // by generation
  bool has_had_members_ = false;
  std::map<std::pair<int, std::uint64_t>, std::shared_ptr<Recipient>> askers_;  // by host and its number for them
};

}  // namespace weft::launch

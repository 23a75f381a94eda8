// Census is what the root knows of the job's hosts and ranks. It grows with those that it has heard of.
#pragma once

#include <map>
#include <optional>

#include "tools/mpiexec/plan/job_shape.hpp"

namespace weft::launch {

struct HostFacts {
  std::string name;  // as it calls itself
  int seats = 0;     // how many ranks fit under the placement rule; 0 unless that was asked
  int threads = 0;
  bool vacant = false;
  bool lodgers = false;
};

// Each agent tells the root once, and then whenever the occupancy changes.
void report_arrival(Tree& tree, int seats, int threads);
void report_occupancy(Tree& tree, bool vacant, bool lodgers = false);

class Census {
 public:
  using RankFacts = Weft__Tree__RankNews;

  explicit Census(Tree& tree);
  Census(const Census&) = delete;

  const std::map<int, HostFacts>& hosts() const { return hosts_; }
  // Those that have started.
  const std::map<int, RankFacts>& ranks() const { return ranks_; }
  std::string host_of(int rank) const;

  void note_occupancy(int host, bool vacant, bool lodgers);
  bool all_vacant() const { return vacant_ == tree_.shape().hosts; }
  // Whether every rank has ended or is about to. One that has only finalized may yet start a session.
  bool all_settled() const { return shape && settled_ == shape->size(); }

  // From when the job starts.
  std::optional<JobShape> shape;
  std::function<void()> all_arrived = [] {};
  std::function<void(const RankFacts&)> rank_changed;
  std::function<void()> occupancy_changed;

 private:
  const Tree& tree_;
  std::map<int, HostFacts> hosts_;
  std::map<int, RankFacts> ranks_;
  int arrived_ = 0;
  int vacant_ = 0;
  int settled_ = 0;
};

}  // namespace weft::launch

// Generation is this host's part of the MPI job that the ranks' nth members form: a script may run one MPI program
// after another. It hands out shared memory, serves addresses, and carries orders from the root and answers to it.
#pragma once

#include <map>
#include <optional>

#include "tools/mpiexec/members/address_book.hpp"
#include "tools/mpiexec/members/line.hpp"
#include "tools/mpiexec/plan/node_layout.hpp"

namespace weft::launch {

class Generation {
 public:
  Generation(Tree& tree, const JobShape& shape, int number);
  Generation(const Generation&) = delete;

  static std::uint64_t job_of(const JobShape& shape, int number);

  // Completes the welcome and sends it. Throws a Failure if the rank's settings are not the job's.
  void admit(const std::shared_ptr<Line>& line, const Weft__Agent__Join& join, Weft__Agent__Welcome& welcome);
  // Takes what a member says about itself and its links. Tells whether that was in order.
  bool handle(int rank, const Weft__Agent__Request& request);
  bool is_enrolled(int rank) const { return members_.at(rank).enrolled; }
  // This may end the generation.
  void remove(int rank, bool finalized);

  // From other agents.
  void take(const Weft__Tree__Command& command, int from);
  void take(const Weft__Tree__EpochNews& news, int from);
  void take(const Weft__Tree__Lookup& lookup, int from);
  void take(const Weft__Tree__Finding& finding, int from);

 private:
  struct Segment {
    ipc::Descriptor file;
    std::size_t awaited = 0;  // ranks that have yet to join
  };
  struct LocalMember {
    std::shared_ptr<Line> line;
    bool enrolled = false;
    bool was_stopped = false;  // at the latest survey
  };

  Segment& segment_of(int node);
  void look_up(int rank);
  // Without a request, it tells of the member's end.
  void tell_root(int rank, const Weft__Agent__Request* request);

  Tree& tree_;
  const JobShape& shape_;
  int number_;
  std::optional<NodeLayout> layout_;  // from the first member of this host
  std::map<int, Segment> segments_;   // of the nodes that some rank has yet to join
  std::unordered_map<int, LocalMember> members_;
  AddressBook addresses_;
  std::map<int, std::shared_ptr<Recipient>> neighbours_;  // as followers of addresses
};

}  // namespace weft::launch

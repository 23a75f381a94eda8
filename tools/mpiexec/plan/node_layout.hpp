// NodeLayout divides a job's ranks into nodes, whose ranks share memory. A node is a host, or a part of one under the
// split_host setting. The first member's settings decide, and the others must agree with them.
#pragma once

#include "tools/mpiexec/plan/job_shape.hpp"

namespace weft::launch {

class NodeLayout {
 public:
  NodeLayout(const JobShape& shape, const Weft__Agent__Join& first);

  Distribution nodes() const { return Distribution(blocks_); }
  bool several() const { return nodes().node_count() > 1; }
  // As the job was asked to start with.
  const std::string& transport() const { return transport_; }
  // Throws a Failure if the rank's settings are not the job's.
  void check(const Weft__Agent__Join& join) const;

 private:
  const JobShape& shape_;
  int first_rank_;
  int split_host_;
  std::string transport_;
  std::string hooks_;
  NodeBlocks blocks_;
};

}  // namespace weft::launch

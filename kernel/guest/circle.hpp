// Circle is a transport for links between jobs. The jobs' own will not do: they may differ, are swapped apart, and have
// secrets that stay within each job. All the meetings that one process hosts share a circle, and so its secret.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernel/control/job.hpp"
#include "kernel/host/transport.hpp"

namespace weft {

struct Circle {
  struct Terms {
    JobSecret secret;
    std::string transport;  // one of circle_transports()
    bool one_machine;

    friend bool operator==(const Terms&, const Terms&) = default;
  };

  Terms terms;
  std::unique_ptr<Transport> transport;
  bool keeps_alive;  // an idle link breaks when its peer has gone
};

// For the circles of the meetings that this process hosts.
Result<JobSecret> host_secret();

// Those that can serve a circle here, best first. The job's own setting is preferred.
std::vector<std::string> circle_transports();

Result<std::shared_ptr<Circle>> open_circle(const Circle::Terms& terms);

}  // namespace weft

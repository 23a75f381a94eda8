// JobRates is what a job has done between two reports of its ranks' activity.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/weft/running_job.hpp"

namespace weft::tools {

// All rates are for a second.
struct CallRates {
  std::string name;
  double share = 0;  // of the time
  double calls = 0;
  double bytes = 0;
};

struct Rates {
  double mpi_share = 0;
  double calls = 0;
  double messages_sent = 0;
  double bytes_sent = 0;
  double messages_received = 0;
  double bytes_received = 0;
  std::vector<CallRates> by_call;  // the greatest share first
};

struct RankRates {
  const Weft__Agent__RankStatus* status;
  std::string transports;
  std::optional<Rates> rates;  // if it has answered both times
};

struct JobRates {
  // It refers to `later`.
  JobRates(const JobReport& earlier, const JobReport& later);

  const Weft__Agent__JobStatus& job;
  std::vector<RankRates> ranks;
  Rates whole;  // shares are averages over the ranks that have rates, and the rest are sums
  double median_share = 0;
  // The rank that the others wait for: one that does not answer, or else the one that is least in MPI, if by a margin.
  std::optional<int> slowest;
};

}  // namespace weft::tools

// Combining carries out the reductions in which a rank combines straight from the others' posts. It takes whole vectors
// if they are short. Of long ones each rank combines one block, and posts that for the others.
#pragma once

#include <vector>

#include "plugins/collective/node/formula.hpp"
#include "plugins/collective/node/sender.hpp"
#include "plugins/collective/node/tuning.hpp"

namespace weft::node {

class Combining {
 public:
  Combining(Task& task, const Tuning& tuning);

  // These say whether they take on the task's operation. The first two serve a barrier, a reduce or an allreduce.
  bool begin_whole();
  bool begin_shared_out();
  bool begin_reduce_scatter();
  bool begin_scan();
  weft_headway advance();

 private:
  bool cut(Cut cut, Bytes length, Bytes longest, Bytes room);
  void read_from_all(Formula& formula, int writers, const Region& own, const Region& result);
  bool find_operands();
  bool combine_round();
  bool collect_round();

  Task& task_;
  const Tuning& tuning_;
  Sender sender_;
  Formula reduction_;
  std::array<Formula, 2> scans_;  // inclusive and exclusive; made on first use
  bool has_scans_ = false;

  Cut cut_ = Cut::whole;
  Bytes length_ = 0;  // what the heads must say
  Bytes piece_ = 0;
  std::int64_t rounds_ = 0;
  Formula* formula_ = nullptr;  // null if this rank combines nothing
  int writers_ = 0;             // it reads the ranks before this
  Region own_{};
  Region result_{};  // empty if it is only for others
  bool answers_ = false;
  bool collects_ = false;
  Blocks collected_blocks_{};

  std::int64_t combined_ = 0;
  std::int64_t collected_ = 0;
  int found_ = 0;   // operands of the round to combine
  int copied_ = 0;  // results of the round to collect

  std::vector<Stream> streams_;
  std::vector<const std::byte*> operands_;
  std::vector<Bytes> starts_;
  std::vector<std::byte> detour_;
};

}  // namespace weft::node

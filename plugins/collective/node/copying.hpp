// Copying carries out the collectives that only move data. Each byte is written to shared memory once, however many
// ranks read it, or is lent and not written there at all.
#pragma once

#include <vector>

#include "plugins/collective/node/sender.hpp"
#include "plugins/collective/node/task.hpp"
#include "plugins/collective/node/tuning.hpp"

namespace weft::node {

class Copying {
 public:
  Copying(Task& task, const Tuning& tuning) : task_(task), tuning_(tuning), streams_(task.board.size()) {}

  // Says whether it takes on the task's operation.
  bool begin();
  weft_headway advance();

 private:
  bool describe();
  bool lend();
  void broadcast();
  void gather(const Blocks& output);
  void scatter(const Blocks& input, Cut cut);
  void allgather(const Blocks& output);
  void alltoall(const Blocks& input, const Blocks& output, Cut cut);
  bool slices_suit(Cut cut, Bytes each) const;

  void send_slices(const Blocks& input, Cut cut, bool one_way);
  void read_from(int first, int count, const Blocks& output, Cut cut);
  void keep(const Region& from, const Region& to);

  int writer_at(int index) const;
  bool read_round();
  void open_ahead();
  bool open(int writer);
  bool borrow(int writer);

  Task& task_;
  const Tuning& tuning_;
  Sender sender_;

  // The writers are `writer_count_` ranks from `first_writer_` on, wrapping round.
  int first_writer_ = 0;
  int writer_count_ = 0;
  Cut cut_ = Cut::whole;
  Blocks output_{};
  bool outgrows_caches_ = false;  // the outputs of all ranks together
  Region kept_from_{};            // what this rank sends to itself
  Region kept_to_{};
  Bytes kept_piece_ = 0;
  std::vector<Stream> streams_;

  std::int64_t rounds_ = 0;  // as far as the heads have told
  std::int64_t round_ = 0;
  int opened_ = 0;  // writers whose heads have been found
  int read_ = 0;    // writers in this round; -1 before the rank's own piece
};

}  // namespace weft::node

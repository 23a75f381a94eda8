// File is one rank's side of an open file. Its calls are those of schemas/io.h, and throw where those fail.
#pragma once

#include "plugins/io/posix/failure.hpp"
#include "plugins/io/posix/ledger_client.hpp"
#include "plugins/io/posix/passage.hpp"
#include "plugins/io/posix/worker.hpp"

struct weft_io_file {};

namespace weft::posix {

class File : public weft_io_file {
 public:
  explicit File(weft_team& team) : team_(team), ledger_(team), independent_(team), collective_(team) {}

  // Gives where the pointers start.
  Bytes open(const char* name, int mode, Outcome outcome, std::span<const weft_io_hint> hints);
  void close();

  void agree(const Outcome& outcome, std::int64_t value, const char* subject);
  void set_view(const weft_io_view& view);
  void set_shared_pointer(Bytes offset);
  void set_hints(std::span<const weft_io_hint> hints);
  void set_size(Bytes size);
  void preallocate(Bytes size);
  void set_atomic(bool atomic) { atomic_ = atomic; }
  void sync();

  void get_hints(weft_io_take_hint* take, void* asker) const;
  Bytes size() const { return storage_.size(); }
  Bytes shared_pointer() { return ledger_.advance(0); }
  Bytes end() const { return view_.offset_at(size()); }
  Bytes locate(Bytes offset) const { return view_.locate(offset); }

  Bytes access(const weft_io_access& access);
  // If this throws, `done` is not called.
  void start(const weft_io_access& access, weft_io_done* done, void* asker);

 private:
  // An access that has its place among the others, but may not know it yet.
  struct Order {
    weft_io_access access;
    Outcome outcome;
    LedgerClient::Advance place;
  };

  void drain();
  Order take_order(const weft_io_access& access);
  Bytes place_in_rank_order(Bytes size);
  Bytes carry_out(Order& order);
  Bytes move_alone(const Passage& passage);
  Bytes move_together(Passage& passage, Outcome& outcome);

  weft_team& team_;
  bool doomed_ = false;      // to be deleted on closing
  std::string doomed_path_;  // known to rank 0
  Storage storage_;
  Company company_;
  // These three change only while no access is going on.
  Hints hints_;
  View view_;
  bool atomic_ = false;
  mutable std::mutex hints_mutex_;  // between set_hints and get_hints
  LedgerClient ledger_;
  // Apart, so that no independent access waits behind one that needs other ranks.
  Worker independent_;
  Worker collective_;
};

}  // namespace weft::posix

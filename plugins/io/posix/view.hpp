// View maps the bytes that a rank sees, by their offsets, to positions in the file. A Cursor goes through some of them.
#pragma once

#include <array>
#include <vector>

#include "plugins/io/posix/blocks.hpp"

namespace weft::posix {

// Where the bytes of one access lie.
struct Footprint {
  Stretch hull;
  Bytes size = 0;
  Count runs = 0;         // an estimate
  bool ascending = true;  // each byte lies after the one before
};

class View {
 public:
  // All of the file.
  View() : View({0, datatypes->predefined(MPI_BYTE), 1, 1}) {}
  explicit View(const weft_io_view& given);

  bool empty() const { return facts_.size == 0; }
  bool contiguous() const { return facts_.contiguous_up_to > 1; }

  // These fail if a byte would lie before the start of the file, or beyond what any file can hold.
  Footprint footprint(Bytes offset, Bytes size) const;
  Bytes locate(Bytes offset) const;
  // The first offset that lies at `position` or beyond.
  Bytes offset_at(Bytes position) const;

 private:
  friend class Cursor;

  Bytes position_of(Bytes offset) const;

  weft_io_view given_;
  weft_type_facts facts_{};
};

// Holds a few blocks at a time, however many there are. The footprint has been found valid.
class Cursor {
 public:
  Cursor(const View& view, Bytes offset, Bytes size) : view_(view), offset_(offset), size_(size) {}

  Bytes taken() const { return taken_; }
  bool done() const { return taken_ == size_; }
  // What is left of the next run. It is not done.
  Stretch peek();
  void skip(Bytes part_of_run);
  // Appends the blocks that come before `end`, for an ascending footprint. Gives their bytes.
  Bytes take_before(Bytes end, std::vector<weft_block>& blocks);

 private:
  void skip_runs(Count runs);

  const View& view_;
  Bytes offset_;
  Bytes size_;
  Bytes taken_ = 0;
  std::array<weft_block, 128> listed_;
  Count listed_count_ = 0;
  Count next_ = 0;
  Bytes skipped_ = 0;  // of the first run of the next block
};

}  // namespace weft::posix

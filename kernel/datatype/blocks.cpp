#include "kernel/datatype/blocks.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <limits>

#include "kernel/datatype/parts.hpp"
#include "kernel/datatype/type_builder.hpp"

namespace weft {
namespace {

// Goes through the runs of an endless array. It keeps its own stack, since types nest without limit.
class Walk {
 public:
  Walk(const Datatype& type, Bytes offset) : skipped_(offset) {
    const Parts array(TypeBuilder::shape_of(type).piece, std::numeric_limits<Count>::max(), type.extent());
    levels_.push_back({nullptr, array});
    begin_level(0);
  }

  // Of at most `most` bytes.
  weft_block next(Bytes most) {
    while (true) {
      Level& level = levels_[depth_];
      if (level.next == level.parts.count()) {
        --depth_;
        continue;
      }
      const Piece piece = level.parts[level.next++];
      const Bytes place = level.base + piece.offset;
      if (piece.layout != nullptr) {
        descend(*piece.layout, place);
      } else if (level.parts.repeated() && skipped_ == 0 && most >= piece.size) {
        const Count more = std::min(level.parts.count() - level.next, most / piece.size - 1);
        level.next += more;
        return {place, piece.size, 1 + more, level.parts.stride()};
      } else {
        const Bytes skipped = std::exchange(skipped_, 0);
        return {place + skipped, std::min(piece.size - skipped, most), 1, 0};
      }
    }
  }

 private:
  struct Level {
    const Layout* layout;
    Parts parts;
    Bytes base = 0;
    Count next = 0;
  };

  // A level that was left is kept, for the next element is likely to need the same.
  void descend(const Layout& layout, Bytes place) {
    if (++depth_ == levels_.size()) {
      levels_.push_back({&layout, Parts(layout)});
    } else if (levels_[depth_].layout != &layout) {
      levels_[depth_] = {&layout, Parts(layout)};
    }
    begin_level(place);
  }

  void begin_level(Bytes place) {
    Level& level = levels_[depth_];
    level.base = place;
    level.next = level.parts.index_at(skipped_);
    skipped_ -= level.parts.packed_start(level.next);
  }

  boost::container::small_vector<Level, 8> levels_;
  std::size_t depth_ = 0;
  Bytes skipped_;  // of the next piece
};

bool touch(const weft_block& left, const weft_block& right) {
  return left.count == 1 && right.count == 1 && left.offset + left.length == right.offset;
}

}  // namespace

Count list_blocks(const Datatype& type, Bytes offset, Bytes length, std::span<weft_block> blocks) {
  if (length == 0) return 0;
  if (type.contiguous(2)) {
    blocks[0] = {type.true_lower_bound() + offset, length, 1, 0};
    return 1;
  }
  Count listed = 0;
  for (Walk walk(type, offset); length > 0;) {
    const weft_block block = walk.next(length);
    length -= block.length * block.count;
    if (listed > 0 && touch(blocks[listed - 1], block)) {
      blocks[listed - 1].length += block.length;
    } else if (listed == std::ssize(blocks)) {
      break;
    } else {
      blocks[listed++] = block;
    }
  }
  return listed;
}

MoveList first_runs(const Datatype& type, Bytes length) {
  std::array<weft_block, MoveList::static_capacity> room;
  MoveList runs;
  Bytes packed = 0;
  for (const weft_block& block : std::span(room).first(list_blocks(type, 0, length, room))) {
    for (Count run = 0; run < block.count && runs.size() < room.size(); ++run, packed += block.length) {
      runs.push_back({block.offset + run * block.stride, packed, block.length});
    }
  }
  if (packed < length) runs.clear();
  return runs;
}

}  // namespace weft

// Parts shows any layout as the list of pieces that it is made of, for those who take a type apart.
#pragma once

#include <vector>

#include "kernel/datatype/layout.hpp"

namespace weft {

class Parts {
 public:
  explicit Parts(const Layout& layout);
  // `count` copies of a piece, a stride apart.
  Parts(const Piece& cell, Count count, Bytes stride) : cell_(cell), count_(count), stride_(stride) {}

  Count count() const { return count_; }
  // Whether all are copies of the first, a stride apart.
  bool repeated() const { return sequence_ == nullptr && offsets_ == nullptr; }
  Bytes stride() const { return stride_; }

  Piece operator[](Count index) const {
    if (sequence_ != nullptr) return sequence_->piece(index);
    return {cell_.offset + (offsets_ != nullptr ? offsets_[index] : index * stride_), cell_.size, cell_.layout};
  }
  // The piece that holds a packed byte, and where a piece starts among the packed bytes.
  Count index_at(Bytes packed) const;
  Bytes packed_start(Count index) const {
    return sequence_ != nullptr ? sequence_->packed_start(index) : index * cell_.size;
  }

 private:
  const Sequence* sequence_ = nullptr;
  const std::int32_t* offsets_ = nullptr;
  Piece cell_;
  Count count_ = 0;
  Bytes stride_ = 0;
};

// All the layouts that a piece is made of, each once, and after those that it uses.
std::vector<const Layout*> layouts_under(const Piece& piece);

}  // namespace weft

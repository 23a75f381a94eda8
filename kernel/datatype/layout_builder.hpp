// LayoutBuilder puts pieces together, and picks for each result the simplest layout that copies it fastest.
#pragma once

#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "kernel/datatype/layout.hpp"

namespace weft {

// Each step looks a bounded distance into its operands, so building a type costs time in proportion to the arguments
// of its constructor, however large or deep the types that it is made of. The caller has ruled out overflow.
class LayoutBuilder {
 public:
  Piece repeat(const Piece& piece, Count count, Bytes stride);
  Piece join(std::vector<Piece> pieces);
  // The piece's layout, made now if it is a plain run.
  const Layout& layout_of(const Piece& piece);

  // The layouts made here. They point into those of the operands, which must outlive them.
  std::vector<std::unique_ptr<const Layout>> release() { return std::move(layouts_); }

 private:
  template <class Kind, class... Arguments>
  const Layout& make_layout(Arguments&&... arguments);
  const Layout& make_repetition(const Piece& piece, Count count, Bytes stride);
  const Layout* make_uniform(std::span<const Piece> pieces);
  const Layout& make_sequence(std::span<const Piece> pieces);

  std::vector<std::unique_ptr<const Layout>> layouts_;
  // Equal blocks of an indexed type get the same layout, which saves memory and lets join() see that they are alike.
  std::map<std::tuple<const Layout*, Bytes, Count, Bytes>, const Layout*> repetitions_;
};

}  // namespace weft

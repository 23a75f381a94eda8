// Layout is a node of the program that copies a datatype: it knows where bytes lie, and nothing of what they mean.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernel/datatype/pass.hpp"

namespace weft {

// Immutable, never empty, and shared by the types built on it. Its offsets count from its first packed byte.
class Layout {
 public:
  enum class Kind : std::uint8_t { repetition, scattering, sequence, record };
  // The reader of a ring has asked for this much of a payload already.
  static constexpr Bytes fetched_by_reader = 1 << 10;

  Layout(Kind kind, Bytes size) : size_(size), kind_(kind) {}
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;
  virtual ~Layout() = default;

  Bytes size() const { return size_; }
  Kind kind() const { return kind_; }

  // Copies `length` bytes of the packed form of the elements at `memory`, from any `offset` in it.
  void copy(Direction direction, const Places& memory, Bytes offset, Address packed, Bytes length) const {
    offset == 0 && length == size_ ? copy_whole(direction, memory, packed, 1)
                                   : copy_any(direction, memory, offset, packed, length);
  }
  // Unpacks likewise, and fetches the packed bytes ahead of their use, as they may be in another core's caches.
  void unpack_fetching(const Places& memory, Bytes offset, Address packed, Bytes length) const;
  // Whether it has rows that evict each other from the first cache, and so is best copied many columns at a time.
  virtual bool has_clashing_rows() const { return false; }
  // About how long its runs are.
  virtual Bytes grain() const = 0;
  // Copies `count` elements.
  virtual void copy_whole(Direction direction, const Places& memory, Address packed, Count count) const;
  virtual void copy_rows(Direction direction, const Rows& rows, Address packed) const;
  // Copies at least one byte, within one element.
  virtual void copy_part(Direction direction, Address memory, Bytes offset, Address packed, Bytes length) const = 0;

 private:
  void copy_any(Direction direction, const Places& memory, Bytes offset, Address packed, Bytes length) const;

  Bytes size_;
  Kind kind_;
};

// As dynamic_cast, whose comparisons of names would take a tenth of the time to make a small type.
template <class Class>
const Class* as(const Layout* layout) {
  return layout != nullptr && Class::covers(layout->kind()) ? static_cast<const Class*>(layout) : nullptr;
}

// `size` packed bytes, of which the first lies at `offset`. They are one run if `layout` is null.
struct Piece {
  Bytes offset = 0;
  Bytes size = 0;
  const Layout* layout = nullptr;
};

Bytes total_size(std::span<const Piece> pieces);

// One layout many times, a stride apart.
class Repetition final : public Layout {
 public:
  Repetition(const Layout& element, Count count, Bytes stride)
      : Layout(Kind::repetition, element.size() * count), element_(element), count_(count), stride_(stride) {}
  static bool covers(Kind kind) { return kind == Kind::repetition; }

  const Layout& element() const { return element_; }
  Count count() const { return count_; }
  Bytes stride() const { return stride_; }
  // Whether repeating all of this at `stride` just carries on the same pattern.
  bool continues_at(Bytes stride) const { return static_cast<__int128>(count_) * stride_ == stride; }

  bool has_clashing_rows() const override;
  Bytes grain() const override { return element_.grain(); }
  void copy_whole(Direction direction, const Places& memory, Address packed, Count count) const override;
  void copy_part(Direction direction, Address memory, Bytes offset, Address packed, Bytes length) const override;

 private:
  void copy_several(Direction direction, const Places& memory, Address packed, Count count) const;

  const Layout& element_;
  Count count_;
  Bytes stride_;
};

// One layout at each of a list of offsets.
class Scattering final : public Layout {
 public:
  // `in_arrays`, if given, is the same bytes in a form that is quicker for several elements.
  Scattering(const Layout& element, std::vector<std::int32_t> offsets, const Layout* in_arrays)
      : Layout(Kind::scattering, element.size() * std::ssize(offsets)),
        element_(element),
        offsets_(std::move(offsets)),
        in_arrays_(in_arrays) {}
  static bool covers(Kind kind) { return kind == Kind::scattering; }

  void copy_whole(Direction direction, const Places& memory, Address packed, Count count) const override;
  const Layout& element() const { return element_; }
  std::span<const std::int32_t> offsets() const { return offsets_; }
  Bytes grain() const override { return element_.grain(); }

  void copy_part(Direction direction, Address memory, Bytes offset, Address packed, Bytes length) const override;

 private:
  const Layout& element_;
  std::vector<std::int32_t> offsets_;
  const Layout* in_arrays_;
};

// Any pieces, one after another.
class Sequence : public Layout {
 public:
  explicit Sequence(std::span<const Piece> pieces, Kind kind = Kind::sequence);
  static bool covers(Kind kind) { return kind == Kind::sequence || kind == Kind::record; }

  std::size_t piece_count() const { return entries_.size(); }
  Piece piece(std::size_t index) const;
  Bytes grain() const override { return size() / std::ssize(entries_); }
  Bytes packed_start(std::size_t index) const { return index == 0 ? 0 : entries_[index - 1].packed_end; }

  void copy_part(Direction direction, Address memory, Bytes offset, Address packed, Bytes length) const override;

 private:
  struct Entry {
    Bytes offset;
    Bytes packed_end;
    const Layout* layout;
  };

  std::vector<Entry> entries_;
  // The piece, if any, that is itself a sequence and holds most of the bytes. It is visited by a loop, so every call
  // that nests at least halves the size, and no type can overflow the stack.
  const Sequence* heavy_ = nullptr;
};

// A sequence of a few runs, compiled into passes.
class Record final : public Sequence {
 public:
  explicit Record(std::span<const Piece> runs);
  static bool covers(Kind kind) { return kind == Kind::record; }

  void copy_whole(Direction direction, const Places& memory, Address packed, Count count) const override;
  void copy_rows(Direction direction, const Rows& rows, Address packed) const override;

 private:
  void copy_in_tiles(Direction direction, const Places& memory, Address packed, Count count) const;

  std::vector<Pass> passes_;
};

}  // namespace weft

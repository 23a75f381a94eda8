// TypeBuilder is the algebra of type maps in which every constructor is written: repeat, shift, join and resize.
#pragma once

#include <optional>
#include <vector>

#include "kernel/datatype/datatype.hpp"
#include "kernel/datatype/layout_builder.hpp"
#include "kernel/datatype/recipe.hpp"

namespace weft {

// The least and the greatest of some displacements. The ends of a resized type may come in either order.
struct Interval {
  Bytes lower;
  Bytes upper;
};

// A type map without its signature.
struct Shape {
  Piece piece;
  std::optional<Interval> data;
  std::optional<Interval> markers;  // the bounds that the program set
  int alignment = 1;
};

// Shapes put one after another.
struct Joint {
  Shape whole;
  std::vector<Piece> pieces;
};

// The length of each block: listed, or the same for all.
struct BlockLengths {
  Count operator[](Count index) const { return listed.null() ? common : listed[index]; }

  Integers listed;
  Count common = 0;
};

// A step that overflows gives an empty shape and makes finish() fail, so constructors need not check each one.
class TypeBuilder {
 public:
  explicit TypeBuilder(int combiner, bool large = false) : recipe{combiner, large} {}

  Recipe recipe;

  static Shape shape_of(const Datatype& type);
  Shape repeat(const Shape& shape, Count count, Bytes stride);
  Shape shift(const Shape& shape, Bytes displacement);
  Shape resize(const Shape& shape, Bytes lower_bound, Bytes extent);
  // Sets the bounds that are given. One that is not follows from the shape.
  Shape bound(const Shape& shape, std::optional<Bytes> lower, std::optional<Bytes> upper);
  // `count` elements of `type` in a row, from `displacement`.
  Shape block(const Datatype& type, Count count, Bytes displacement);
  // The same for a list of blocks, at displacements that count steps of `unit` bytes.
  Shape blocks(const Datatype& type, BlockLengths lengths, Integers displacements, Bytes unit);
  void append(Joint& joint, const Shape& shape);
  Shape close(Joint&& joint);
  Bytes multiply(Bytes left, Bytes right) { return fit(static_cast<__int128>(left) * right); }

  Result<Ref<Datatype>> finish(const Shape& shape, std::vector<Member> members);
  // For a type whose data is all elements of `old`.
  Result<Ref<Datatype>> finish(const Shape& shape, const Datatype& old);

  // Another object for the same type, with the same recipe but a name and attributes of its own.
  static Result<Ref<Datatype>> make_twin(const Datatype& type);

  // These fill in the types that the library owns.
  static void define_scalar(Datatype& type, const char* name, Scalar scalar);
  static void define_empty(Datatype& type, const char* name);
  static void define_pair(Datatype& type, const char* name, const Datatype& value, const Datatype& index);
  static Result<> make_permanent(Datatype& type);

 private:
  static void name_for_good(Datatype& type, const char* name);
  Bytes fit(__int128 value);
  std::optional<Interval> stretch(const std::optional<Interval>& interval, __int128 down, __int128 up);
  void set_shape(Datatype& type, const Shape& shape);
  void set_members(Datatype& type, std::vector<Member> members);

  LayoutBuilder layouts_;
  bool overflowed_ = false;
};

}  // namespace weft

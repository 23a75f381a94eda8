#include "kernel/datatype/type_builder.hpp"

#include <algorithm>
#include <limits>

#include "ipc/round_up.hpp"
#include "kernel/datatype/derivation.hpp"

namespace weft {
namespace {

using Wide = __int128;

constexpr Count any_count = std::numeric_limits<Count>::max();

std::optional<Interval> hull(const std::optional<Interval>& left, const std::optional<Interval>& right) {
  if (!left || !right) return left ? left : right;
  return Interval{std::min(left->lower, right->lower), std::max(left->upper, right->upper)};
}

}  // namespace

Bytes TypeBuilder::fit(Wide value) {
  if (value == static_cast<Bytes>(value)) [[likely]] {
    return static_cast<Bytes>(value);
  }
  overflowed_ = true;
  return 0;
}

// Also checks the distance between the ends, so that no offset within a layout can overflow.
std::optional<Interval> TypeBuilder::stretch(const std::optional<Interval>& interval, Wide down, Wide up) {
  if (!interval) return {};
  const Interval stretched{fit(interval->lower + down), fit(interval->upper + up)};
  fit(Wide{stretched.upper} - stretched.lower);
  return stretched;
}

Shape TypeBuilder::shape_of(const Datatype& type) {
  Shape shape{{type.first_byte_, type.size_, type.contiguous(1) ? nullptr : type.layout_}, {}, {}, type.alignment_};
  if (type.size_ > 0) shape.data = {type.true_lower_bound_, type.true_lower_bound_ + type.true_extent_};
  if (type.resized_) shape.markers = {type.lower_bound_, type.lower_bound_ + type.extent_};
  return shape;
}

Shape TypeBuilder::repeat(const Shape& shape, Count count, Bytes stride) {
  if (count == 0) return {};
  const Wide reach = Wide{count - 1} * stride;
  const Wide down = std::min<Wide>(reach, 0);
  const Wide up = std::max<Wide>(reach, 0);
  Shape repeated{{}, stretch(shape.data, down, up), stretch(shape.markers, down, up), shape.alignment};
  multiply(shape.piece.size, count);
  if (overflowed_) return {};
  repeated.piece = layouts_.repeat(shape.piece, count, stride);
  return repeated;
}

Shape TypeBuilder::shift(const Shape& shape, Bytes displacement) {
  Shape shifted{shape.piece, stretch(shape.data, displacement, displacement),
                stretch(shape.markers, displacement, displacement), shape.alignment};
  if (overflowed_) return {};
  if (shape.data) shifted.piece.offset += displacement;
  return shifted;
}

Shape TypeBuilder::resize(const Shape& shape, Bytes lower_bound, Bytes extent) {
  return {shape.piece, shape.data, Interval{lower_bound, fit(Wide{lower_bound} + extent)}, shape.alignment};
}

Shape TypeBuilder::bound(const Shape& shape, std::optional<Bytes> lower, std::optional<Bytes> upper) {
  if (!lower && !upper) return shape;
  const Bytes given = lower ? *lower : *upper;
  const Interval own = shape.markers.value_or(shape.data.value_or(Interval{given, given}));
  const Bytes start = lower.value_or(std::min(own.lower, given));
  const Wide unbounded = round_up(std::max<Wide>(Wide{own.upper} - start, 0), shape.markers ? 1 : shape.alignment);
  return resize(shape, start, fit(upper ? Wide{*upper} - start : unbounded));
}

Shape TypeBuilder::block(const Datatype& type, Count count, Bytes displacement) {
  return shift(repeat(shape_of(type), count, type.extent_), displacement);
}

// The bounds of the whole are those of its outermost elements, which spares each block the algebra of shapes.
Shape TypeBuilder::blocks(const Datatype& type, BlockLengths lengths, Integers displacements, Bytes unit) {
  Wide elements = 0;
  Wide lowest = std::numeric_limits<Bytes>::max();
  Wide highest = std::numeric_limits<Bytes>::min();
  Count longest = 0;
  for (Count index = 0; index < displacements.size(); ++index) {
    const Count length = lengths[index];
    if (length == 0) continue;
    const Wide first = multiply(displacements[index], unit);
    const Wide last = first + Wide{length - 1} * type.extent_;
    lowest = std::min(lowest, type.extent_ < 0 ? last : first);
    highest = std::max(highest, type.extent_ < 0 ? first : last);
    elements += length;
    longest = std::max(longest, length);
  }
  if (elements == 0) return {};
  const Shape element = shape_of(type);
  Shape whole{{}, stretch(element.data, lowest, highest), stretch(element.markers, lowest, highest), element.alignment};
  if (type.size_ > 0) multiply(fit(elements), type.size_);
  if (overflowed_) return {};
  if (type.size_ == 0) return whole;

  // Short blocks of a type with gaps are listed element by element, which one kernel then copies without a branch.
  constexpr Count short_block = 8;
  const bool dense = type.contiguous(2);
  const bool itemizes = !dense && longest <= short_block;
  std::vector<Piece> pieces(itemizes ? static_cast<Count>(elements) : displacements.size());
  auto next = pieces.begin();
  for (Count index = 0; index < displacements.size(); ++index) {
    const Count length = lengths[index];
    if (length == 0) continue;
    Piece first = element.piece;
    first.offset += displacements[index] * unit;
    if (dense) {
      *next++ = {first.offset, length * first.size};
    } else if (itemizes) {
      for (Count item = 0; item < length; ++item)
        *next++ = {first.offset + item * type.extent_, first.size, first.layout};
    } else {
      *next++ = layouts_.repeat(first, length, type.extent_);
    }
  }
  whole.piece = layouts_.join(std::move(pieces));
  return whole;
}

void TypeBuilder::append(Joint& joint, const Shape& shape) {
  Shape& whole = joint.whole;
  whole.piece.size = fit(Wide{whole.piece.size} + shape.piece.size);
  whole.data = hull(whole.data, shape.data);
  whole.markers = hull(whole.markers, shape.markers);
  whole.alignment = std::max(whole.alignment, shape.alignment);
  joint.pieces.push_back(shape.piece);
}

Shape TypeBuilder::close(Joint&& joint) {
  Shape whole = shift(joint.whole, 0);  // checks the hulls
  if (!overflowed_) whole.piece = layouts_.join(std::move(joint.pieces));
  return whole;
}

void TypeBuilder::set_shape(Datatype& type, const Shape& shape) {
  const Interval data = shape.data.value_or(Interval{});
  type.size_ = shape.piece.size;
  type.first_byte_ = shape.piece.offset;
  type.true_lower_bound_ = data.lower;
  type.true_extent_ = data.upper - data.lower;
  type.alignment_ = shape.alignment;
  type.resized_ = shape.markers.has_value();
  type.lower_bound_ = shape.markers.value_or(data).lower;
  type.extent_ = fit(shape.markers ? Wide{shape.markers->upper} - shape.markers->lower
                                   : round_up(type.true_extent_, shape.alignment));
  fit(Wide{type.lower_bound_} + type.extent_);
  const bool one_run = shape.piece.layout == nullptr;
  if (type.size_ == 0 || (one_run && type.extent_ == type.size_)) {
    type.contiguous_up_to_ = any_count;
  } else {
    type.contiguous_up_to_ = one_run ? 1 : 0;
    type.layout_ = &layouts_.layout_of(shape.piece);
  }
}

void TypeBuilder::set_members(Datatype& type, std::vector<Member> members) {
  for (const auto& [member, count] : members) {
    if (count == 0 || member->size_ == 0) continue;
    type.basic_ = type.scalar_count_ == 0 || type.basic_ == member->basic_ ? member->basic_ : nullptr;
    type.scalar_count_ += count * member->scalar_count_;
    type.external_size_ += count * member->external_size_;
  }
  type.derivation_ =
      std::make_unique<Derivation>(Derivation{std::move(recipe), std::move(members), layouts_.release()});
}

Result<Ref<Datatype>> TypeBuilder::finish(const Shape& shape, std::vector<Member> members) {
  Ref<Datatype> type = make<Datatype>();
  set_shape(*type, shape);
  if (overflowed_) return fail(MPI_ERR_VALUE_TOO_LARGE, "the size or a bound of the datatype does not fit in 64 bits");
  set_members(*type, std::move(members));
  return type;
}

Result<Ref<Datatype>> TypeBuilder::finish(const Shape& shape, const Datatype& old) {
  return finish(shape, {{&old, old.size_ == 0 ? 0 : shape.piece.size / old.size_}});
}

Result<Ref<Datatype>> TypeBuilder::make_twin(const Datatype& type) {
  Ref<Datatype> twin = WEFT_TRY(TypeBuilder(MPI_COMBINER_DUP).finish(shape_of(type), type.original()));
  twin->twin_ = true;
  if (type.committed()) twin->commit();
  return twin;
}

void TypeBuilder::name_for_good(Datatype& type, const char* name) {
  type.name_ = Name(name);
  type.permanent_ = true;
  type.commit();
}

void TypeBuilder::define_empty(Datatype& type, const char* name) {
  TypeBuilder(MPI_COMBINER_NAMED).set_shape(type, {});
  name_for_good(type, name);
}

void TypeBuilder::define_scalar(Datatype& type, const char* name, Scalar scalar) {
  const Bytes size = scalar.width * scalar.numbers();
  TypeBuilder(MPI_COMBINER_NAMED).set_shape(type, {{0, size}, Interval{0, size}, {}, scalar.width});
  type.scalar_ = scalar;
  type.scalar_count_ = 1;
  type.external_size_ = scalar.external_width * scalar.numbers();
  type.basic_ = &type;
  name_for_good(type, name);
}

void TypeBuilder::define_pair(Datatype& type, const char* name, const Datatype& value, const Datatype& index) {
  TypeBuilder builder(MPI_COMBINER_NAMED);
  Joint joint;
  builder.append(joint, shape_of(value));
  builder.append(joint, builder.block(index, 1, static_cast<Bytes>(round_up(value.size_, index.alignment_))));
  builder.set_shape(type, builder.close(std::move(joint)));
  builder.set_members(type, {{&value, 1}, {&index, 1}});
  type.basic_ = &type;
  name_for_good(type, name);
}

Result<> TypeBuilder::make_permanent(Datatype& type) {
  WEFT_TRY(datatypes.publish(type));
  type.permanent_ = true;
  type.commit();
  return {};
}

}  // namespace weft

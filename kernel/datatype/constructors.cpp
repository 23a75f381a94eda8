// The constructors that list blocks or repeat them.
#include "kernel/datatype/constructors.hpp"
#include "kernel/datatype/predefined.hpp"
#include "kernel/datatype/type_builder.hpp"

namespace weft {
namespace {

Result<> record_lengths(Recipe& recipe, Integers lengths) {
  for (Count index = 0; index < lengths.size(); ++index) {
    if (lengths[index] < 0) {
      return fail(MPI_ERR_ARG, "array_of_blocklengths[{}] is {}, but must not be negative", index, lengths[index]);
    }
  }
  recipe.add_count(lengths.size());
  recipe.add_counts(lengths);
  return {};
}

// The stride counts steps of `unit` bytes.
NewType finish_vector(TypeBuilder& builder, Count count, Count length, Count stride, Bytes unit, const Datatype& old) {
  if (count == 0 || length == 0) return builder.finish({}, old);
  const Bytes step = count == 1 ? 0 : builder.multiply(stride, unit);
  return builder.finish(builder.repeat(builder.block(old, length, 0), count, step), old);
}

}  // namespace

NewType type_contiguous(Count count, const Datatype& old, bool large) {
  TypeBuilder builder(MPI_COMBINER_CONTIGUOUS, large);
  builder.recipe.add_count(count);
  return builder.finish(builder.block(old, count, 0), old);
}

NewType type_vector(Count count, Count length, Count stride, const Datatype& old, bool large) {
  TypeBuilder builder(MPI_COMBINER_VECTOR, large);
  for (const Count number : {count, length, stride}) builder.recipe.add_count(number);
  return finish_vector(builder, count, length, stride, old.extent(), old);
}

NewType type_create_hvector(Count count, Count length, Bytes stride, const Datatype& old, bool large) {
  TypeBuilder builder(MPI_COMBINER_HVECTOR, large);
  for (const Count number : {count, length}) builder.recipe.add_count(number);
  builder.recipe.add_address(stride);
  return finish_vector(builder, count, length, stride, 1, old);
}

NewType type_indexed(Integers lengths, Integers displacements, const Datatype& old, bool large) {
  TypeBuilder builder(MPI_COMBINER_INDEXED, large);
  WEFT_TRY(record_lengths(builder.recipe, lengths));
  builder.recipe.add_counts(displacements);
  return builder.finish(builder.blocks(old, {lengths}, displacements, old.extent()), old);
}

NewType type_create_hindexed(Integers lengths, Integers displacements, const Datatype& old, bool large) {
  TypeBuilder builder(MPI_COMBINER_HINDEXED, large);
  WEFT_TRY(record_lengths(builder.recipe, lengths));
  builder.recipe.add_addresses(displacements);
  return builder.finish(builder.blocks(old, {lengths}, displacements, 1), old);
}

NewType type_create_indexed_block(Count length, Integers displacements, const Datatype& old, bool large) {
  TypeBuilder builder(MPI_COMBINER_INDEXED_BLOCK, large);
  for (const Count number : {displacements.size(), length}) builder.recipe.add_count(number);
  builder.recipe.add_counts(displacements);
  return builder.finish(builder.blocks(old, {.common = length}, displacements, old.extent()), old);
}

NewType type_create_hindexed_block(Count length, Integers displacements, const Datatype& old, bool large) {
  TypeBuilder builder(MPI_COMBINER_HINDEXED_BLOCK, large);
  for (const Count number : {displacements.size(), length}) builder.recipe.add_count(number);
  builder.recipe.add_addresses(displacements);
  return builder.finish(builder.blocks(old, {.common = length}, displacements, 1), old);
}

NewType type_create_struct(Integers lengths, Integers displacements, std::span<Datatype* const> types, bool large) {
  TypeBuilder builder(MPI_COMBINER_STRUCT, large);
  WEFT_TRY(record_lengths(builder.recipe, lengths));
  builder.recipe.add_addresses(displacements);
  Joint joint;
  joint.pieces.reserve(types.size());
  std::vector<Member> members;
  members.reserve(types.size());
  std::optional<Bytes> lower;
  std::optional<Bytes> upper;
  for (Count index = 0; index < lengths.size(); ++index) {
    const Bytes place = displacements[index];
    builder.append(joint, builder.block(*types[index], lengths[index], place));
    members.push_back({types[index], lengths[index]});
    const auto is = [&](Handle marker) {
      return types[index]->predefined() && types[index]->handle() == marker && lengths[index] > 0;
    };
    if (is(legacy_type::lower_bound)) lower = std::min(lower.value_or(place), place);
    if (is(legacy_type::upper_bound)) upper = std::max(upper.value_or(place), place);
  }
  return builder.finish(builder.bound(builder.close(std::move(joint)), lower, upper), std::move(members));
}

NewType type_create_resized(const Datatype& old, Bytes lower_bound, Bytes extent, bool large) {
  TypeBuilder builder(MPI_COMBINER_RESIZED, large);
  for (const Bytes address : {lower_bound, extent}) builder.recipe.add_address(address);
  return builder.finish(builder.resize(TypeBuilder::shape_of(old), lower_bound, extent), old);
}

NewType type_dup(const Datatype& old) {
  Ref<Datatype> duplicate = WEFT_TRY(TypeBuilder(MPI_COMBINER_DUP).finish(TypeBuilder::shape_of(old), old));
  if (old.committed()) duplicate->commit();
  if (const Result<> copied = old.attributes().copy_to(old, duplicate->attributes()); !copied) {
    // The values that were copied before the failure are the program's to release.
    static_cast<void>(duplicate->attributes().clear(*duplicate));
    return copied.error();
  }
  return duplicate;
}

}  // namespace weft

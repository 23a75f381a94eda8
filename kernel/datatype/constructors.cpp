#include "kernel/datatype/constructors.hpp"

#include "kernel/datatype/type_builder.hpp"

namespace weft {
namespace {

Result<> check_count(Count count) {
  if (count < 0) return fail(MPI_ERR_COUNT, "the count is {}, but must not be negative", count);
  return {};
}

Result<> check_length(Count length) {
  if (length < 0) return fail(MPI_ERR_ARG, "the block length is {}, but must not be negative", length);
  return {};
}

Result<> check_lengths(Numbers lengths, Count count) {
  WEFT_TRY(check_count(count));
  for (Count index = 0; index < count; ++index) {
    if (lengths[index] < 0) {
      return fail(MPI_ERR_ARG, "the length of block {} is {}, but must not be negative", index, lengths[index]);
    }
  }
  return {};
}

Bytes unit_of(Measure measure, const Datatype& old) { return measure == Measure::bytes ? 1 : old.extent(); }

void add_displacements(Recipe& recipe, Measure measure, Numbers displacements, Count count) {
  measure == Measure::bytes ? recipe.add_addresses(displacements, count) : recipe.add_counts(displacements, count);
}

NewType finish_indexed(TypeBuilder& builder, Measure measure, Count count, Numbers lengths, Numbers displacements,
                       const Datatype& old) {
  add_displacements(builder.recipe, measure, displacements, count);
  Joint joint;
  joint.pieces.reserve(count);
  for (Count index = 0; index < count; ++index) {
    if (lengths[index] == 0) continue;
    const Bytes displacement = builder.multiply(displacements[index], unit_of(measure, old));
    builder.append(joint, builder.block(old, lengths[index], displacement));
  }
  return builder.finish(builder.close(std::move(joint)), old);
}

}  // namespace

NewType make_contiguous(Form form, Count count, const Datatype& old) {
  WEFT_TRY(check_count(count));
  TypeBuilder builder(MPI_COMBINER_CONTIGUOUS, form);
  builder.recipe.add_count(count);
  return builder.finish(builder.block(old, count, 0), old);
}

NewType make_vector(Form form, Measure measure, Count count, Count length, Count stride, const Datatype& old) {
  WEFT_TRY(check_count(count));
  WEFT_TRY(check_length(length));
  TypeBuilder builder(measure == Measure::bytes ? MPI_COMBINER_HVECTOR : MPI_COMBINER_VECTOR, form);
  builder.recipe.add_count(count);
  builder.recipe.add_count(length);
  add_displacements(builder.recipe, measure, Numbers::all(stride), 1);
  if (count == 0 || length == 0) return builder.finish({}, old);
  const Bytes step = count == 1 ? 0 : builder.multiply(stride, unit_of(measure, old));
  return builder.finish(builder.repeat(builder.block(old, length, 0), count, step), old);
}

NewType make_indexed(Form form, Measure measure, Count count, Numbers lengths, Numbers displacements,
                     const Datatype& old) {
  WEFT_TRY(check_lengths(lengths, count));
  TypeBuilder builder(measure == Measure::bytes ? MPI_COMBINER_HINDEXED : MPI_COMBINER_INDEXED, form);
  builder.recipe.add_count(count);
  builder.recipe.add_counts(lengths, count);
  return finish_indexed(builder, measure, count, lengths, displacements, old);
}

NewType make_indexed_block(Form form, Measure measure, Count count, Count length, Numbers displacements,
                           const Datatype& old) {
  WEFT_TRY(check_count(count));
  WEFT_TRY(check_length(length));
  TypeBuilder builder(measure == Measure::bytes ? MPI_COMBINER_HINDEXED_BLOCK : MPI_COMBINER_INDEXED_BLOCK, form);
  builder.recipe.add_count(count);
  builder.recipe.add_count(length);
  return finish_indexed(builder, measure, count, Numbers::all(length), displacements, old);
}

NewType make_struct(Form form, Numbers lengths, Numbers displacements, std::span<const Datatype* const> types) {
  const Count count = std::ssize(types);
  WEFT_TRY(check_lengths(lengths, count));
  TypeBuilder builder(MPI_COMBINER_STRUCT, form);
  builder.recipe.add_count(count);
  builder.recipe.add_counts(lengths, count);
  builder.recipe.add_addresses(displacements, count);
  Joint joint;
  std::vector<Member> members;
  members.reserve(count);
  for (Count index = 0; index < count; ++index) {
    builder.append(joint, builder.block(*types[index], lengths[index], displacements[index]));
    members.push_back({types[index], lengths[index]});
  }
  return builder.finish(builder.close(std::move(joint)), std::move(members));
}

NewType make_resized(Form form, const Datatype& old, Bytes lower_bound, Bytes extent) {
  TypeBuilder builder(MPI_COMBINER_RESIZED, form);
  builder.recipe.add_address(lower_bound);
  builder.recipe.add_address(extent);
  return builder.finish(builder.resize(TypeBuilder::shape_of(old), lower_bound, extent), old);
}

NewType make_duplicate(const Datatype& old) {
  Ref<Datatype> duplicate = WEFT_TRY(TypeBuilder(MPI_COMBINER_DUP).finish(TypeBuilder::shape_of(old), old));
  if (old.committed()) duplicate->commit();
  return duplicate;
}

}  // namespace weft

#include "kernel/file/types_in_file.hpp"

#include <algorithm>
#include <limits>

#include "kernel/datatype/constructors.hpp"
#include "kernel/datatype/recipe.hpp"

namespace weft {
namespace {

using Kind = Representation::Kind;

bool is_item(const Datatype& type) { return type.permanent() && type.scalar_count() == 1; }

NewType opaque(Bytes size) { return type_contiguous(size, named_type(MPI_BYTE), true); }

// Gives a constructor's arguments back in the order in which they were recorded.
class Arguments {
 public:
  explicit Arguments(const Recipe& recipe)
      : large_(recipe.large),
        integers_(recipe.integers.data()),
        wide_(large_ ? recipe.large_counts.data() : recipe.addresses.data()) {}

  std::span<const int> integers(Count size) { return {std::exchange(integers_, integers_ + size), std::size_t(size)}; }
  Integers addresses(Count size) { return {std::exchange(wide_, wide_ + size), size}; }
  Integers counts(Count size) { return large_ ? addresses(size) : Integers(integers(size).data(), size); }
  int integer() { return integers(1)[0]; }
  Bytes address() { return addresses(1)[0]; }
  Count count() { return counts(1)[0]; }

 private:
  bool large_;
  const int* integers_;
  const std::int64_t* wide_;
};

NewType remake_subarray(Arguments given, const Datatype& old) {
  const int dimensions = given.integer();
  const Integers sizes = given.counts(dimensions);
  const Integers subsizes = given.counts(dimensions);
  const Integers starts = given.counts(dimensions);
  return type_create_subarray(sizes, subsizes, starts, given.integer(), old, true);
}

NewType remake_darray(Arguments given, const Datatype& old) {
  const int processes = given.integer();
  const int rank = given.integer();
  const int dimensions = given.integer();
  const Integers sizes = given.counts(dimensions);
  const auto kinds = given.integers(dimensions);
  const auto lengths = given.integers(dimensions);
  const auto grid = given.integers(dimensions);
  return type_create_darray(processes, rank, sizes, kinds, lengths, grid, given.integer(), old, true);
}

// For the constructors whose first argument is a count.
NewType remake_blocks(int combiner, Arguments given, std::span<Datatype* const> types) {
  const Count count = given.count();
  if (combiner == MPI_COMBINER_CONTIGUOUS) return type_contiguous(count, *types[0], true);
  if (combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_HINDEXED || combiner == MPI_COMBINER_STRUCT) {
    const Integers lengths = given.counts(count);
    if (combiner == MPI_COMBINER_STRUCT) return type_create_struct(lengths, given.addresses(count), types, true);
    if (combiner == MPI_COMBINER_INDEXED) return type_indexed(lengths, given.counts(count), *types[0], true);
    return type_create_hindexed(lengths, given.addresses(count), *types[0], true);
  }
  const Count length = given.count();
  const Datatype& old = *types[0];
  switch (combiner) {
    case MPI_COMBINER_VECTOR: return type_vector(count, length, given.count(), old, true);
    case MPI_COMBINER_HVECTOR: return type_create_hvector(count, length, given.address(), old, true);
    case MPI_COMBINER_INDEXED_BLOCK: return type_create_indexed_block(length, given.counts(count), old, true);
    default: return type_create_hindexed_block(length, given.addresses(count), old, true);
  }
}

}  // namespace

Result<Ref<Datatype>> TypesInFile::translate_item(const Datatype& type) const {
  if (representation_.kind == Kind::external32) return opaque(type.external_size());
  MPI_Aint extent = 0;
  const int code = representation_.extent(from_handle<MPI_Datatype>(type.handle()), &extent, representation_.state);
  if (code == MPI_SUCCESS && extent > 0) return opaque(extent);
  return fail(code == MPI_SUCCESS && extent == MPI_UNDEFINED ? MPI_ERR_VALUE_TOO_LARGE : MPI_ERR_CONVERSION,
              "the extent function of \"{}\" returned {} and the extent {} for {}", representation_.name, code, extent,
              type.name().get());
}

Result<Ref<Datatype>> TypesInFile::translate_derived(const Datatype& type) const {
  std::vector<Datatype*> members;
  members.reserve(type.members().size());
  for (const Member& member : type.members()) members.push_back(translated_.at(member.type.get()).get());
  Arguments given(type.recipe());
  switch (const int combiner = type.recipe().combiner) {
    case MPI_COMBINER_NAMED:
      if (members.empty()) return Ref<Datatype>(const_cast<Datatype*>(&type));  // MPI_LB or MPI_UB
      return opaque(members[0]->size() + members[1]->size());
    case MPI_COMBINER_DUP: return Ref<Datatype>(members[0]);
    case MPI_COMBINER_SUBARRAY: return remake_subarray(given, *members[0]);
    case MPI_COMBINER_DARRAY: return remake_darray(given, *members[0]);
    case MPI_COMBINER_RESIZED: {
      const Integers bounds = given.addresses(2);
      return type_create_resized(*members[0], bounds[0], bounds[1], true);
    }
    default: return remake_blocks(combiner, given, members);
  }
}

// A type stays on the stack until its members are translated.
Result<Ref<const Datatype>> TypesInFile::translate(const Datatype& type) {
  if (representation_.kind == Kind::native) return Ref<const Datatype>(&type);
  for (std::vector<const Datatype*> stack{&type}; !stack.empty();) {
    const Datatype& top = *stack.back();
    const std::size_t height = stack.size();
    if (!translated_.contains(&top)) {
      for (const Member& member : is_item(top) ? std::span<const Member>() : top.members()) {
        if (!translated_.contains(member.type.get())) stack.push_back(member.type.get());
      }
      if (stack.size() > height) continue;
      translated_.emplace(&top, WEFT_TRY(is_item(top) ? translate_item(top) : translate_derived(top)));
    }
    stack.pop_back();
  }
  return Ref<const Datatype>(translated_.at(&type));
}

Amount TypesInFile::measure(const Datatype& type) const {
  const bool external = representation_.kind == Kind::external32;
  return {type.scalar_count(), type.size(), external ? type.external_size() : translated_.at(&type)->size()};
}

Amount TypesInFile::prefix(const Datatype& type, std::int64_t limit, std::int64_t Amount::* unit) const {
  Amount total;
  // Adds as many as fit, and says whether that was not all.
  const auto overflows = [&](const Member& member) {
    const Amount one = measure(*member.type);
    if (one.*unit == 0) return false;
    const Count count = std::min(member.count, (limit - total.*unit) / one.*unit);
    total = {total.items + count * one.items, total.in_memory + count * one.in_memory,
             total.in_file + count * one.in_file};
    return count < member.count;
  };
  overflows({&type, std::numeric_limits<Count>::max()});
  for (const Datatype* cut = &type; total.*unit < limit && !is_item(*cut);) {
    const auto member = std::ranges::find_if(cut->members(), overflows);
    if (member == cut->members().end()) break;
    cut = member->type.get();
  }
  return total;
}

}  // namespace weft

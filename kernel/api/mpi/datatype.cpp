#include "kernel/api/mpi/datatype.hpp"

#include <algorithm>

#include "kernel/api/mpi/check.hpp"
#include "kernel/datatype/predefined.hpp"
#include "kernel/datatype/signature.hpp"
#include "kernel/datatype/type_builder.hpp"

namespace weft::mpi {
namespace {

Result<const Recipe*> recipe_of(const Datatype& type, bool large) {
  const Recipe& recipe = type.original().recipe();
  if (recipe.large && !large) {
    return fail(MPI_ERR_TYPE, "the datatype was made by a _c constructor; use the _c form of this call");
  }
  return &recipe;
}

// The datatypes that the constructor was given.
std::span<const Member> ingredients(const Datatype& type) {
  return type.permanent() ? std::span<const Member>() : type.original().members();
}

Result<> check_room(std::size_t room, std::size_t needed, const char* name) {
  if (room < needed) return fail(MPI_ERR_ARG, "{} is {}, but the datatype has {}", name, room, needed);
  return {};
}

}  // namespace

NewType type_create_f90_integer(int range) { return integer_kind(range); }
NewType type_create_f90_real(int precision, int range) { return real_kind(precision, range); }
NewType type_create_f90_complex(int precision, int range) { return complex_kind(precision, range); }
NewType type_match_size(int type_class, int size) { return sized_type(type_class, size); }
NewType type_get_value_index(const Datatype& value, const Datatype& index) { return pair_type(value, index); }

Result<> type_commit(Datatype& type) {
  type.commit();
  return {};
}

// The attributes go now. Pending operations, and types built on this one, keep the rest alive.
Result<> type_free(Datatype& type) {
  if (type.permanent()) return fail(MPI_ERR_TYPE, "a predefined datatype cannot be freed");
  return type.attributes().clear(type);
}

Result<Bytes> type_size(const Datatype& type) { return type.size(); }

Result<> type_get_extent(const Datatype& type, Bytes& lower_bound, Bytes& extent) {
  lower_bound = type.lower_bound();
  extent = type.extent();
  return {};
}

Result<> type_get_true_extent(const Datatype& type, Bytes& lower_bound, Bytes& extent) {
  lower_bound = type.true_lower_bound();
  extent = type.true_extent();
  return {};
}

Result<> type_get_envelope(const Datatype& type, Count& integers, Count& addresses, Count& large_counts, Count& types,
                           int& combiner, bool large) {
  const Recipe& recipe = *WEFT_TRY(recipe_of(type, large));
  integers = std::ssize(recipe.integers);
  addresses = std::ssize(recipe.addresses);
  large_counts = std::ssize(recipe.large_counts);
  types = std::ssize(ingredients(type));
  combiner = recipe.combiner;
  return {};
}

Result<> type_get_contents(const Datatype& type, std::span<int> integers, std::span<Bytes> addresses,
                           std::span<Count> large_counts, std::span<MPI_Datatype> types, bool large) {
  if (type.predefined()) return fail(MPI_ERR_TYPE, "{} is a named datatype, so it has no contents", type.name().get());
  const Recipe& recipe = *WEFT_TRY(recipe_of(type, large));
  WEFT_TRY(check_room(integers.size(), recipe.integers.size(), "max_integers"));
  WEFT_TRY(check_room(addresses.size(), recipe.addresses.size(), "max_addresses"));
  WEFT_TRY(check_room(large_counts.size(), recipe.large_counts.size(), "max_large_counts"));
  WEFT_TRY(check_room(types.size(), ingredients(type).size(), "max_datatypes"));
  std::ranges::copy(recipe.integers, integers.begin());
  std::ranges::copy(recipe.addresses, addresses.begin());
  std::ranges::copy(recipe.large_counts, large_counts.begin());
  for (auto handle = types.begin(); const Member& member : ingredients(type)) {
    // Freeing a twin leaves the attributes of the original alone.
    Ref<const Datatype> given = member.type;
    if (!given->permanent()) given = WEFT_TRY(TypeBuilder::make_twin(*given));
    WEFT_TRY(publish(datatypes, given.get(), *handle++));
  }
  return {};
}

Result<Count> get_count(const Status& status, const Datatype& type) {
  const Bytes size = size_of(status);
  if (type.size() == 0) return size == 0 ? 0 : MPI_UNDEFINED;
  return size % type.size() == 0 ? size / type.size() : Count{MPI_UNDEFINED};
}

Result<Count> get_elements(const Status& status, const Datatype& type) {
  return scalars_in(type, size_of(status)).value_or(MPI_UNDEFINED);
}

Result<> status_set_elements(Status& status, const Datatype& type, Count scalars) {
  const std::optional<Bytes> size = size_of_scalars(type, scalars);
  if (!size) return fail(MPI_ERR_COUNT, "no message of this datatype can hold {} elements", scalars);
  set_size(status, *size);
  return {};
}

}  // namespace weft::mpi

// The entry points that make and examine datatypes. `large` tells that the call was the _c twin.
#pragma once

#include <span>

#include "kernel/datatype/datatype.hpp"
#include "kernel/object/integers.hpp"
#include "kernel/request/status.hpp"

namespace weft::mpi {

using NewType = Result<Ref<Datatype>>;

NewType type_contiguous(Count count, const Datatype& old, bool large);
NewType type_vector(Count count, Count length, Count stride, const Datatype& old, bool large);
NewType type_create_hvector(Count count, Count length, Bytes stride, const Datatype& old, bool large);
NewType type_indexed(Integers lengths, Integers displacements, const Datatype& old, bool large);
NewType type_create_hindexed(Integers lengths, Integers displacements, const Datatype& old, bool large);
NewType type_create_indexed_block(Count length, Integers displacements, const Datatype& old, bool large);
NewType type_create_hindexed_block(Count length, Integers displacements, const Datatype& old, bool large);
NewType type_create_struct(Integers lengths, Integers displacements, std::span<Datatype* const> types, bool large);
NewType type_create_resized(const Datatype& old, Bytes lower_bound, Bytes extent, bool large);
NewType type_dup(const Datatype& old);

NewType type_create_subarray(Integers sizes, Integers subsizes, Integers starts, int order, const Datatype& old,
                             bool large);
NewType type_create_darray(int processes, int rank, Integers sizes, std::span<const int> kinds,
                           std::span<const int> arguments, std::span<const int> grid, int order, const Datatype& old,
                           bool large);

NewType type_create_f90_integer(int range);
NewType type_create_f90_real(int precision, int range);
NewType type_create_f90_complex(int precision, int range);
NewType type_match_size(int type_class, int size);
NewType type_get_value_index(const Datatype& value, const Datatype& index);

Result<> type_commit(Datatype& type);
Result<> type_free(Datatype& type);

Result<Bytes> type_size(const Datatype& type);
Result<> type_get_extent(const Datatype& type, Bytes& lower_bound, Bytes& extent);
Result<> type_get_true_extent(const Datatype& type, Bytes& lower_bound, Bytes& extent);
Result<> type_get_envelope(const Datatype& type, Count& integers, Count& addresses, Count& large_counts, Count& types,
                           int& combiner, bool large);
Result<> type_get_contents(const Datatype& type, std::span<int> integers, std::span<Bytes> addresses,
                           std::span<Count> large_counts, std::span<MPI_Datatype> types, bool large);

Result<Count> get_count(const Status& status, const Datatype& type);
Result<Count> get_elements(const Status& status, const Datatype& type);
Result<> status_set_elements(Status& status, const Datatype& type, Count scalars);

}  // namespace weft::mpi

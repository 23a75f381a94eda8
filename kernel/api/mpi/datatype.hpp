// The entry points that make and examine datatypes. `large` tells that the call was the _c twin.
#pragma once

#include <span>

#include "kernel/datatype/constructors.hpp"
#include "kernel/object/integers.hpp"
#include "kernel/request/status.hpp"

namespace weft::mpi {

using weft::type_contiguous;
using weft::type_create_darray;
using weft::type_create_hindexed;
using weft::type_create_hindexed_block;
using weft::type_create_hvector;
using weft::type_create_indexed_block;
using weft::type_create_resized;
using weft::type_create_struct;
using weft::type_create_subarray;
using weft::type_dup;
using weft::type_indexed;
using weft::type_vector;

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

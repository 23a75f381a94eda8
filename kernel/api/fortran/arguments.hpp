// What the generated Fortran procedures are made of: each turns an argument into C's, or an output back.
#pragma once

#include "kernel/api/fortran/handles.hpp"

namespace weft::fortran {

// Only mpi_f08 may leave out the argument.
inline void report(int* ierror, int code) {
  if (ierror != nullptr) *ierror = code;
}

inline void* c_buffer(void* buffer) {
  return bottom.is(buffer) ? MPI_BOTTOM : in_place.is(buffer) ? MPI_IN_PLACE : buffer;
}
inline void* c_memory(void* memory) { return buffer_automatic.is(memory) ? MPI_BUFFER_AUTOMATIC : c_buffer(memory); }
inline void* fortran_memory(void* memory) { return memory == MPI_BUFFER_AUTOMATIC ? buffer_automatic.typed : memory; }

// A status has the same layout in both languages. Programs confuse the two sentinels, as C lets them.
inline bool ignores(const MPI_Status* status) { return status_ignore.is(status) || statuses_ignore.is(status); }
inline MPI_Status* c_status(MPI_Status* status) { return ignores(status) ? MPI_STATUS_IGNORE : status; }
inline MPI_Status* c_statuses(MPI_Status* statuses) { return ignores(statuses) ? MPI_STATUSES_IGNORE : statuses; }

inline int* c_errcodes(int* codes) { return errcodes_ignore.is(codes) ? MPI_ERRCODES_IGNORE : codes; }
inline int* c_weights(int* weights) {
  return unweighted.is(weights) ? MPI_UNWEIGHTED : weights_empty.is(weights) ? MPI_WEIGHTS_EMPTY : weights;
}

// `count` may be MPI_UNDEFINED, which is negative.
void count_from_one(int* indices, int count);

// The lengths of arrays that the call is not told. All are 0 if the call is going to refuse the communicator.
int peer_count(int comm);
int source_count(int comm);
int destination_count(int comm);
bool is_root(int root, int comm);

// Keeps an integer that is being set as an attribute.
class AttributeValue {
 public:
  explicit AttributeValue(MPI_Aint value);
  AttributeValue(const AttributeValue&) = delete;
  AttributeValue& operator=(const AttributeValue&) = delete;
  ~AttributeValue();

  void* get() const { return box_; }

 private:
  void* box_;
};

int c_keyval(int keyval);
// The integer, if Fortran or MPI has set it, and the address if C has.
MPI_Aint fortran_attribute(int c_keyval, void* value);
// What a copy procedure has made of an attribute. One that it left as it was stays that language's which set it.
void* copied_attribute(void* original, MPI_Aint in, MPI_Aint out);

// Whether it is MPI_CONVERSION_FN_NULL. The generated code, which has all the names of that, defines this.
bool converts_nothing(const void* procedure);

}  // namespace weft::fortran

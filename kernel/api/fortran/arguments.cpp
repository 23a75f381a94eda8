#include "kernel/api/fortran/arguments.hpp"

#include <type_traits>

#include "kernel/object/boxed_integer.hpp"

namespace weft::fortran {
namespace {

struct Degrees {
  int in = 0;
  int out = 0;
};

Degrees degrees_of(int number) {
  const MPI_Comm comm = Comm::to_c(number);
  Degrees degrees;
  int topology = MPI_UNDEFINED;
  int other = 0;
  if (comm != MPI_COMM_NULL) PMPI_Topo_test(comm, &topology);
  if (topology == MPI_CART) {
    PMPI_Cartdim_get(comm, &other);
    degrees.in = degrees.out = 2 * other;
  } else if (topology == MPI_GRAPH) {
    PMPI_Comm_rank(comm, &other);
    PMPI_Graph_neighbors_count(comm, other, &degrees.in);
    degrees.out = degrees.in;
  } else if (topology == MPI_DIST_GRAPH) {
    PMPI_Dist_graph_neighbors_count(comm, &degrees.in, &degrees.out, &other);
  }
  return degrees;
}

// The predefined attributes that C is given as the address of an int.
bool is_int_attribute(int keyval) {
  constexpr int keys[] = {MPI_TAG_UB,       MPI_HOST,      MPI_IO,     MPI_WTIME_IS_GLOBAL, MPI_UNIVERSE_SIZE,
                          MPI_LASTUSEDCODE, MPI_WIN_MODEL, MPI_APPNUM, MPI_WIN_DISP_UNIT,   MPI_WIN_CREATE_FLAVOR,
                          MPIX_FT};
  for (const int key : keys) {
    if (key == keyval) return true;
  }
  return false;
}

}  // namespace

template <class Kind>
Handles<Kind>::Handles(MPI_Count count) : count_(count), handles_(count > few ? new C[count] : few_) {
  for (MPI_Count index = 0; index < count; ++index) handles_[index] = Kind::null();
}

template <class Kind>
Handles<Kind>::Handles(const int* numbers, MPI_Count count) : count_(std::is_same_v<C, int> ? 0 : count) {
  if constexpr (std::is_same_v<C, int>) {
    handles_ = const_cast<int*>(numbers);
  } else {
    handles_ = count > few ? new C[count] : few_;
    for (MPI_Count index = 0; index < count; ++index) handles_[index] = Kind::to_c(numbers[index]);
  }
}

template <class Kind>
void Handles<Kind>::store(int* numbers) const {
  for (MPI_Count index = 0; index < count_; ++index) numbers[index] = Kind::to_fortran(handles_[index]);
}

template class Handles<Datatype>;
template class Handles<Info>;
template class Handles<Request>;

void count_from_one(int* indices, int count) {
  for (int index = 0; index < count; ++index) {
    if (indices[index] != MPI_UNDEFINED) ++indices[index];
  }
}

int peer_count(int comm) {
  const MPI_Comm handle = Comm::to_c(comm);
  int inter = 0;
  int size = 0;
  if (handle == MPI_COMM_NULL || PMPI_Comm_test_inter(handle, &inter) != MPI_SUCCESS) return 0;
  (inter != 0 ? PMPI_Comm_remote_size : PMPI_Comm_size)(handle, &size);
  return size;
}

int source_count(int comm) { return degrees_of(comm).in; }

int destination_count(int comm) { return degrees_of(comm).out; }

bool is_root(int root, int comm) {
  const MPI_Comm handle = Comm::to_c(comm);
  int rank = 0;
  return handle != MPI_COMM_NULL && PMPI_Comm_rank(handle, &rank) == MPI_SUCCESS && rank == root;
}

AttributeValue::AttributeValue(MPI_Aint value) : box_(box_integer(value)) { hold_box(box_); }

AttributeValue::~AttributeValue() { release_box(box_); }

int c_keyval(int keyval) {
  const auto key = static_cast<int>(static_cast<unsigned>(keyval) - predefined_key_shift);
  return is_int_attribute(key) || key == MPI_WIN_BASE || key == MPI_WIN_SIZE ? key : keyval;
}

MPI_Aint fortran_attribute(int c_keyval, void* value) {
  if (is_int_attribute(c_keyval)) return *static_cast<int*>(value);
  if (c_keyval == MPI_WIN_SIZE) return *static_cast<MPI_Aint*>(value);
  return boxed_integer(value).value_or(reinterpret_cast<MPI_Aint>(value));
}

void* copied_attribute(void* original, MPI_Aint in, MPI_Aint out) { return out == in ? original : box_integer(out); }

}  // namespace weft::fortran

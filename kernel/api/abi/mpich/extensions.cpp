// The extensions of MPICH's that hide in the arguments of standard calls.
#include <unistd.h>

#include <climits>
#include <vector>

#include "kernel/api/abi/arguments.hpp"

namespace weft::abi {
namespace {

bool is_equality(MPI_Op op) { return reinterpret_cast<std::uintptr_t>(op) == spare_equal; }

// MPIX_EQUAL gives one int: whether all ranks have the same data. They do if each bit is set in all of them, or in all
// of their complements. `conjoin` is the call, which replaces bytes with their bitwise and.
[[gnu::noinline]] int compare(const void* data, MPI_Count count, MPI_Datatype type, MPI_Comm comm, void* answer,
                              bool answers, auto conjoin) {
  MPI_Count size = 0;
  MPI_Count position = 0;
  if (const int code = weft_MPI_Pack_size_c(count, type, comm, &size)) return code;
  std::vector<unsigned char> own(2 * size + 1);
  if (const int code = weft_MPI_Pack_c(data, count, type, own.data(), size, &position, comm)) return code;
  for (MPI_Count at = 0; at < size; ++at) own[size + at] = ~own[at];
  std::vector<unsigned char> all(own.size());
  // The call itself refuses a null buffer.
  if (const int code = conjoin(own.data(), answer != nullptr ? all.data() : nullptr, std::ssize(own))) return code;
  if (answers) *static_cast<int*>(answer) = all == own ? 1 : 0;
  return MPI_SUCCESS;
}

int compare_everywhere(const void* from, void* to, MPI_Count count, MPI_Datatype type, MPI_Comm comm) {
  return compare(from, count, type, comm, to, true, [=](const void* own, void* all, MPI_Count size) {
    return weft_MPI_Allreduce_c(own, all, size, MPI_BYTE, MPI_BAND, comm);
  });
}

int compare_at_root(const void* from, void* to, MPI_Count count, MPI_Datatype type, int root, MPI_Comm comm) {
  const bool answers = to != nullptr && has_rank(comm, root);
  return compare(from, count, type, comm, to, answers, [=](const void* own, void* all, MPI_Count size) {
    return weft_MPI_Reduce_c(own, all, size, MPI_BYTE, MPI_BAND, root, comm);
  });
}

bool names_own_folder(MPI_Info info) {
  std::array<char, PATH_MAX> path{};
  int room = path.size();
  int found = 0;
  if (info != MPI_INFO_NULL) weft_MPI_Info_get_string(info, "nbhd_common_dirname", &room, path.data(), &found);
  return found != 0 && access(path.data(), F_OK) == 0;
}

}  // namespace

namespace amended {

int Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  if (is_equality(op)) return compare_everywhere(from, to, count, type, comm);
  return weft_MPI_Allreduce(from, to, count, type, op, comm);
}

int Allreduce_c(const void* from, void* to, MPI_Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  if (is_equality(op)) return compare_everywhere(from, to, count, type, comm);
  return weft_MPI_Allreduce_c(from, to, count, type, op, comm);
}

int Reduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm) {
  if (is_equality(op)) return compare_at_root(from, to, count, type, root, comm);
  return weft_MPI_Reduce(from, to, count, type, op, root, comm);
}

int Reduce_c(const void* from, void* to, MPI_Count count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm) {
  if (is_equality(op)) return compare_at_root(from, to, count, type, root, comm);
  return weft_MPI_Reduce_c(from, to, count, type, op, root, comm);
}

// The ranks of a node are sure to share a folder. Nothing is known of the network's switches.
int Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* made) {
  // MPIX_COMM_TYPE_NEIGHBORHOOD. Before MPICH 4.2 it had the number that MPI_COMM_TYPE_RESOURCE_GUIDED has now.
  constexpr int neighbourhood = 5;
  if ((type == neighbourhood || type == MPI_COMM_TYPE_RESOURCE_GUIDED) && names_own_folder(info)) {
    type = MPI_COMM_TYPE_SHARED;
  }
  return weft_MPI_Comm_split_type(comm, type == neighbourhood ? MPI_UNDEFINED : type, key, info, made);
}

}  // namespace amended
}  // namespace weft::abi

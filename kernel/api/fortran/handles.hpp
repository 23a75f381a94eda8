// Each kind of handle, as Fortran's integer and as the C type of the ABI that this is compiled for.
#pragma once

#include WEFT_CONVENTIONS

namespace weft::fortran {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of names
#define WEFT_HANDLE(Name, Stem, null_handle)                                              \
  struct Name {                                                                           \
    using C = MPI_##Name;                                                                 \
    static C null() { return null_handle; }                                               \
    static C to_c(int number) { return c_handle(number, PMPI_##Stem##_f2c); }             \
    static int to_fortran(C handle) { return fortran_handle(handle, PMPI_##Stem##_c2f); } \
  }
// NOLINTEND(bugprone-macro-parentheses)

WEFT_HANDLE(Comm, Comm, MPI_COMM_NULL);
WEFT_HANDLE(Datatype, Type, MPI_DATATYPE_NULL);
WEFT_HANDLE(Errhandler, Errhandler, MPI_ERRHANDLER_NULL);
WEFT_HANDLE(File, File, MPI_FILE_NULL);
WEFT_HANDLE(Group, Group, MPI_GROUP_NULL);
WEFT_HANDLE(Info, Info, MPI_INFO_NULL);
WEFT_HANDLE(Message, Message, MPI_MESSAGE_NULL);
WEFT_HANDLE(Op, Op, MPI_OP_NULL);
WEFT_HANDLE(Request, Request, MPI_REQUEST_NULL);
WEFT_HANDLE(Session, Session, MPI_SESSION_NULL);
WEFT_HANDLE(Win, Win, MPI_WIN_NULL);

// An argument that keeps its value may be a constant, in memory that cannot be written.
inline void update(int* argument, int value) {
  if (*argument != value) *argument = value;
}

// An array of handles, for the time of a call.
template <class Kind>
class Handles {
 public:
  using C = typename Kind::C;

  // Null handles, for an output.
  explicit Handles(MPI_Count count);
  Handles(const int* numbers, MPI_Count count);
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;
  ~Handles() {
    if (count_ > few) delete[] handles_;
  }

  C* get() { return handles_; }
  void store(int* numbers) const;

 private:
  // Enough for a halo exchange with 26 neighbours.
  static constexpr int few = 64;

  MPI_Count count_;  // 0 if the program's own array serves
  C* handles_;
  C few_[few];
};

}  // namespace weft::fortran

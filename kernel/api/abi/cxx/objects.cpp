// The constants, functions and methods of the C++ bindings that follow from no line of the API table.
#include "kernel/api/abi/cxx/arguments.hpp"

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the names are MPI's
namespace MPI {

Datatype::~Datatype() = default;
Errhandler::~Errhandler() = default;
File::~File() = default;
Group::~Group() = default;
Info::~Info() = default;
Op::~Op() = default;
Request::~Request() = default;
Status::~Status() = default;
Win::~Win() = default;

Intracomm COMM_WORLD(MPI_COMM_WORLD);
Intracomm COMM_SELF(MPI_COMM_SELF);
void* BOTTOM = MPI_BOTTOM;
void* IN_PLACE = MPI_IN_PLACE;
char** ARGV_NULL = MPI_ARGV_NULL;
char*** ARGVS_NULL = MPI_ARGVS_NULL;

#define WEFT_CLONE(Class)                              \
  Class& Class::Clone() const {                        \
    auto copy = std::make_unique<Class>();             \
    check(MPI_Comm_dup(handle, &copy->handle), *this); \
    return *copy.release();                            \
  }
WEFT_CLONE(Intracomm)
WEFT_CLONE(Intercomm)
WEFT_CLONE(Cartcomm)
WEFT_CLONE(Graphcomm)

#ifdef MPICH

Comm::~Comm() = default;
Exception::~Exception() = default;
Nullcomm& Nullcomm::Clone() const { return *new Nullcomm; }

Nullcomm COMM_NULL;
int COMBINER_HVECTOR_INTEGER = 5;
int COMBINER_HINDEXED_INTEGER = 8;
int COMBINER_STRUCT_INTEGER = 11;

// The handler that stands for exceptions does nothing itself, so that calls through C still return their codes.
[[gnu::constructor]] static void define_throwing_handler() {
  weft_define_throwing_handler([](int /*code*/) {});
}

#define WEFT_CALL_ERRHANDLER(Class)                                             \
  void Class::Call_errhandler(int code) const {                                 \
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;                               \
    if (PMPI_##Class##_get_errhandler(handle, &handler) != MPI_SUCCESS) return; \
    if (handler == MPI_ERRORS_THROW_EXCEPTIONS) throw Exception(code);          \
    PMPI_Errhandler_free(&handler);                                             \
    MPI_##Class##_call_errhandler(handle, code);                                \
  }
WEFT_CALL_ERRHANDLER(Comm)
WEFT_CALL_ERRHANDLER(File)
WEFT_CALL_ERRHANDLER(Win)

void MPIR_Call_world_errhand(int code) { COMM_WORLD.Call_errhandler(code); }

void Init() { check(MPI_Init(nullptr, nullptr)); }
void Init(int& count, char**& arguments) { check(MPI_Init(&count, &arguments)); }

int Init_thread(int required) {
  check(MPI_Init_thread(nullptr, nullptr, required, &required));
  return required;
}

int Init_thread(int& /*count*/, char**& /*arguments*/, int required) { return Init_thread(required); }

void Pcontrol(int level, ...) { MPI_Pcontrol(level); }
double Wtick() { return MPI_Wtick(); }
double Wtime() { return MPI_Wtime(); }

void* Alloc_mem(MPI_Aint size, const Info& info) {
  void* memory = nullptr;
  check(MPI_Alloc_mem(size, info.handle, static_cast<void*>(&memory)));
  return memory;
}

int Detach_buffer(void*& buffer) {
  int size = 0;
  check(MPI_Buffer_detach(static_cast<void*>(&buffer), &size));
  return size;
}

#else

Comm_Null::~Comm_Null() = default;
Comm::Comm() = default;
Comm::Comm(const Comm_Null& other) : Comm_Null(other) {}

Exception::Exception(int given) : code(given), text(new char[MPI_MAX_ERROR_STRING]()) {
  int length = 0;
  PMPI_Error_class(code, &error_class);
  PMPI_Error_string(code, text, &length);
}

Comm_Null COMM_NULL;
int mpi_errno = MPI_SUCCESS;

[[gnu::constructor]] static void define_throwing_handler() {
  weft_define_throwing_handler([](int code) { throw Exception(code); });
}

void Win::Call_errhandler(int code) const { MPI_Win_call_errhandler(handle, code); }

// The header's MPI::Init calls it, for what the constructor above has done.
void InitializeIntercepts() {}

#endif

}  // namespace MPI
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

! Lets one source use mpif.h, the module mpi or the module mpi_f08.
#ifdef F08
#define USE_MPI use mpi_f08
#define COMM_T type(MPI_Comm)
#define TYPE_T type(MPI_Datatype)
#define HANDLER_T type(MPI_Errhandler)
#define FILE_T type(MPI_File)
#define INFO_T type(MPI_Info)
#define OP_T type(MPI_Op)
#define REQUEST_T type(MPI_Request)
#define WIN_T type(MPI_Win)
#define STATUS_T type(MPI_Status)
#define STATUSES_T(n) type(MPI_Status), dimension(n)
#define FIELD(status, name) status%name
#define FIELD_AT(statuses, at, name) statuses(at)%name
#else
#define USE_MPI use mpi
#define COMM_T integer
#define TYPE_T integer
#define HANDLER_T integer
#define FILE_T integer
#define INFO_T integer
#define OP_T integer
#define REQUEST_T integer
#define WIN_T integer
#define STATUS_T integer, dimension(MPI_STATUS_SIZE)
#define STATUSES_T(n) integer, dimension(MPI_STATUS_SIZE, n)
#define FIELD(status, name) status(name)
#define FIELD_AT(statuses, at, name) statuses(name, at)
#endif

#define CHECK(condition) if (.not. (condition)) call failed(__LINE__)

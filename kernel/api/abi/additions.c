/* The functions that MPICH and Open MPI have beyond the standard ABI, written over the mpi.h of each. */
#include <mpi.h>
#include <string.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name to declare */
#define WEFT_ALIAS(name, function) extern __typeof__(name) name __attribute__((alias(#function)))

MPI_Fint* MPI_F_STATUS_IGNORE;
MPI_Fint* MPI_F_STATUSES_IGNORE;
MPI_F08_status* MPI_F08_STATUS_IGNORE;
MPI_F08_status* MPI_F08_STATUSES_IGNORE;

int PMPI_Type_extent(MPI_Datatype type, MPI_Aint* extent) {
  MPI_Aint lower = 0;
  return PMPI_Type_get_extent(type, &lower, extent);
}
WEFT_ALIAS(MPI_Type_extent, PMPI_Type_extent);

int PMPI_Type_lb(MPI_Datatype type, MPI_Aint* lower) {
  MPI_Aint extent = 0;
  return PMPI_Type_get_extent(type, lower, &extent);
}
WEFT_ALIAS(MPI_Type_lb, PMPI_Type_lb);

int PMPI_Type_ub(MPI_Datatype type, MPI_Aint* upper) {
  MPI_Aint lower = 0;
  const int code = PMPI_Type_get_extent(type, &lower, upper);
  if (code == MPI_SUCCESS) *upper += lower;
  return code;
}
WEFT_ALIAS(MPI_Type_ub, PMPI_Type_ub);

/* A status has the same bytes in every language. */
static int copy_status(const void* from, void* to) {
  const void* const ignored[] = {NULL,
                                 MPI_STATUS_IGNORE,
                                 MPI_F_STATUS_IGNORE,
                                 MPI_F_STATUSES_IGNORE,
                                 MPI_F08_STATUS_IGNORE,
                                 MPI_F08_STATUSES_IGNORE};
  for (size_t at = 0; at < sizeof ignored / sizeof *ignored; ++at) {
    if (from == ignored[at] || to == ignored[at]) return MPI_ERR_ARG;
  }
  memmove(to, from, sizeof(MPI_Status));
  return MPI_SUCCESS;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define WEFT_STATUS_CONVERSION(way, From, To)                                       \
  int PMPI_Status_##way(const From* from, To* to) { return copy_status(from, to); } \
  WEFT_ALIAS(MPI_Status_##way, PMPI_Status_##way)
/* NOLINTEND(bugprone-macro-parentheses) */
WEFT_STATUS_CONVERSION(c2f, MPI_Status, MPI_Fint);
WEFT_STATUS_CONVERSION(f2c, MPI_Fint, MPI_Status);
WEFT_STATUS_CONVERSION(c2f08, MPI_Status, MPI_F08_status);
WEFT_STATUS_CONVERSION(f082c, MPI_F08_status, MPI_Status);
WEFT_STATUS_CONVERSION(f2f08, MPI_Fint, MPI_F08_status);
WEFT_STATUS_CONVERSION(f082f, MPI_F08_status, MPI_Fint);

#ifdef MPICH
#define WEFT_EXTENSION(name, parameters)                 \
  int name parameters __attribute__((alias("P" #name))); \
  int P##name parameters

WEFT_EXTENSION(MPIX_GPU_query_support, (int kind, int* supported)) {
  enum { cuda, level_zero, hip };
  if (supported == NULL || kind < cuda || kind > hip) return MPI_ERR_ARG;
  *supported = kind == cuda ? PMPIX_Query_cuda_support() : 0;
  return MPI_SUCCESS;
}

WEFT_EXTENSION(MPIX_Request_is_complete, (MPI_Request request)) {
  int complete = 0;
  PMPI_Request_get_status(request, &complete, MPI_STATUS_IGNORE);
  return complete;
}

/* No call makes a thread communicator. */
WEFT_EXTENSION(MPIX_Comm_test_threadcomm, (MPI_Comm comm, int* flag)) {
  const int code = PMPI_Comm_test_inter(comm, flag);
  if (code == MPI_SUCCESS) *flag = 0;
  return code;
}

WEFT_EXTENSION(MPIX_Info_set_hex, (MPI_Info info, const char* key, const void* bytes, int size)) {
  const unsigned char* const value = bytes;
  char text[MPI_MAX_INFO_VAL + 1] = "";
  if (size < 0 || size > MPI_MAX_INFO_VAL / 2 || (value == NULL && size > 0)) return MPI_ERR_INFO_VALUE;
  for (int at = 0; at < 2 * size; ++at)
    text[at] = "0123456789abcdef"[at % 2 == 0 ? value[at / 2] >> 4 : value[at / 2] & 15];
  return PMPI_Info_set(info, key, text);
}
#endif

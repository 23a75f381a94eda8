/* Goes through every kind of argument that an ABI's library translates. It runs on two ranks. */
#define _GNU_SOURCE
#define OMPI_OMIT_MPI1_COMPAT_DECLS 0
#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#include <sched.h>
#endif
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef MPI_LB
extern struct ompi_predefined_datatype_t ompi_mpi_lb, ompi_mpi_ub;
#define MPI_LB ((MPI_Datatype) & ompi_mpi_lb)
#define MPI_UB ((MPI_Datatype) & ompi_mpi_ub)
#endif

#define EXPECT(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), (void)MPI_Abort(MPI_COMM_WORLD, 1)))

static int rank;
static int other;

static int class_of(int code) {
  int found = -1;
  MPI_Error_class(code, &found);
  return found;
}

static void statuses(void) {
  struct {
    MPI_Status status;
    int guard;
  } kept = {.guard = 77};
  int numbers[3] = {1, 2, 3};
  int count = 0;
  kept.status.MPI_ERROR = 12345;
  MPI_Sendrecv_replace(numbers, 3, MPI_INT, other, 5, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &kept.status);
  MPI_Get_count(&kept.status, MPI_SHORT, &count);
  EXPECT(kept.status.MPI_SOURCE == other && kept.status.MPI_TAG == 5 && count == 6);
  MPI_Status_set_elements_x(&kept.status, MPI_BYTE, 5000000000);
  MPI_Status_set_cancelled(&kept.status, 1);
  MPI_Fint integers[sizeof(MPI_Status) / sizeof(MPI_Fint)];
  MPI_Status copy;
  MPI_Status_c2f(&kept.status, integers);
  MPI_Status_f2c(integers, &copy);
  MPI_Count large = 0;
  MPI_Get_elements_x(&copy, MPI_BYTE, &large);
  MPI_Test_cancelled(&copy, &count);
  EXPECT(large == 5000000000 && count == 1 && kept.status.MPI_ERROR == 12345 && kept.guard == 77);
  MPI_Iprobe(other, 99, MPI_COMM_WORLD, &count, &copy);
  EXPECT(count == 0 && copy.MPI_TAG == 5);
  MPI_Recv(numbers, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &copy);
  EXPECT(copy.MPI_SOURCE == MPI_PROC_NULL && copy.MPI_TAG == MPI_ANY_TAG);
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Mprobe(MPI_PROC_NULL, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
  EXPECT(message == MPI_MESSAGE_NO_PROC);
  MPI_Mrecv(NULL, 0, MPI_INT, &message, MPI_STATUS_IGNORE);
  EXPECT(message == MPI_MESSAGE_NULL);
}

static void request_arrays(int count) {
  MPI_Request* requests = malloc((2 * count + 2) * sizeof *requests);
  MPI_Status* statuses = malloc((2 * count + 2) * sizeof *statuses);
  int* got = malloc(count * sizeof *got);
  for (int at = 0; at < count; ++at) MPI_Irecv(&got[at], 1, MPI_INT, other, at, MPI_COMM_WORLD, &requests[at]);
  for (int at = 0; at < count; ++at) MPI_Isend(&rank, 1, MPI_INT, other, at, MPI_COMM_WORLD, &requests[count + at]);
  requests[2 * count] = MPI_REQUEST_NULL;
  MPI_Send_init(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[2 * count + 1]);
  MPI_Startall(1, &requests[2 * count + 1]);
  MPI_Waitall(2 * count + 2, requests, statuses);
  for (int at = 0; at < count; ++at) EXPECT(got[at] == other && statuses[at].MPI_TAG == at);
  for (int at = 0; at <= 2 * count; ++at) EXPECT(requests[at] == MPI_REQUEST_NULL);
  EXPECT(statuses[2 * count].MPI_SOURCE == MPI_ANY_SOURCE && requests[2 * count + 1] != MPI_REQUEST_NULL);
  MPI_Request_free(&requests[2 * count + 1]);
  free(requests);
  free(statuses);
  free(got);
}

/* Of three receives, the last two get messages. A request that is pending or persistent must keep its handle. */
static void partial_completions(void) {
  int got[3];
  int indices[3];
  int number = 0;
  MPI_Request requests[3];
  MPI_Status statuses[3] = {{.MPI_TAG = 77}, {.MPI_ERROR = 78}, {.MPI_TAG = 79}};
  for (int at = 0; at < 2; ++at) MPI_Irecv(&got[at], 1, MPI_INT, MPI_ANY_SOURCE, at, MPI_COMM_WORLD, &requests[at]);
  MPI_Recv_init(&got[2], 1, MPI_INT, other, 2, MPI_COMM_WORLD, &requests[2]);
  MPI_Startall(1, &requests[2]);
  const MPI_Request first = requests[0];
  const MPI_Request last = requests[2];
  MPI_Testall(3, requests, &number, statuses);
  EXPECT(number == 0 && statuses[0].MPI_TAG == 77);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Send(&rank, 1, MPI_INT, other, 1, MPI_COMM_WORLD);
  MPI_Waitany(3, requests, &number, &statuses[1]);
  EXPECT(number == 1 && statuses[1].MPI_SOURCE == other && statuses[1].MPI_ERROR == 78);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Send(&rank, 1, MPI_INT, other, 2, MPI_COMM_WORLD);
  MPI_Waitsome(3, requests, &number, indices, statuses);
  EXPECT(number == 1 && indices[0] == 2 && statuses[0].MPI_TAG == 2 && statuses[2].MPI_TAG == 79);
  EXPECT(requests[0] == first && requests[1] == MPI_REQUEST_NULL && requests[2] == last);
  MPI_Cancel(&requests[0]);
  MPI_Testsome(3, requests, &number, indices, statuses);
  MPI_Test_cancelled(&statuses[0], &indices[1]);
  EXPECT(number == 1 && indices[0] == 0 && indices[1] == 1);
  MPI_Testany(3, requests, &number, indices, MPI_STATUS_IGNORE);
  EXPECT(number == MPI_UNDEFINED && indices[0] == 1);
  MPI_Request_free(&requests[2]);
}

static MPI_Comm handled_comm;
static int handled_code;

static void handle(MPI_Comm* comm, int* code, ...) {
  handled_comm = *comm;
  handled_code = *code;
}

static void errors(void) {
  MPI_Comm comm;
  MPI_Errhandler handler;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Errhandler_create(handle, &handler);
  MPI_Errhandler_set(comm, handler);
  MPI_Errhandler_free(&handler);
  EXPECT(handler == MPI_ERRHANDLER_NULL);
  int numbers[2] = {0};
  EXPECT(class_of(MPI_Bcast(numbers, 1, MPI_INT, 9, comm)) == MPI_ERR_ROOT);
  EXPECT(handled_comm == comm && class_of(handled_code) == MPI_ERR_ROOT);
  /* None of these is a rank, though each is a special one in some ABI. */
  for (int to = -4; to < 0; ++to) {
    EXPECT(class_of(MPI_Send(numbers, 1, MPI_INT, to, 0, comm)) == (to == MPI_PROC_NULL ? MPI_SUCCESS : MPI_ERR_RANK));
  }
  MPI_Request requests[2];
  MPI_Status statuses[2] = {{.MPI_ERROR = 77}};
  MPI_Irecv(numbers, 1, MPI_INT, MPI_PROC_NULL, 0, comm, &requests[0]);
  MPI_Irecv(numbers, 1, MPI_INT, other, 0, comm, &requests[1]);
  MPI_Send((int[]){1, 2}, 2, MPI_INT, other, 0, comm);
  EXPECT(class_of(MPI_Waitall(2, requests, statuses)) == MPI_ERR_IN_STATUS);
  EXPECT(statuses[0].MPI_ERROR == MPI_SUCCESS && class_of(statuses[1].MPI_ERROR) == MPI_ERR_TRUNCATE);
  EXPECT(statuses[0].MPI_SOURCE == MPI_PROC_NULL && requests[1] == MPI_REQUEST_NULL);

  int added = 0;
  int code = 0;
  int flag = 0;
  int* last = NULL;
  char text[MPI_MAX_ERROR_STRING];
  MPI_Add_error_class(&added);
  MPI_Add_error_code(added, &code);
  MPI_Add_error_string(code, "mine");
  MPI_Comm_call_errhandler(comm, code);
  MPI_Error_string(code, text, &flag);
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last, &flag);
  EXPECT(added > MPI_ERR_LASTCODE && *last >= added && class_of(code) == added);
  EXPECT(handled_code == code && strcmp(text, "mine") == 0);
  MPI_Comm_free(&comm);
  EXPECT(comm == MPI_COMM_NULL);
}

static int forget(MPI_Comm comm, int key, void* value, void* state) {
  (void)key;
  (void)value;
  *(MPI_Comm*)state = comm;
  return MPI_SUCCESS;
}

static void attributes(void) {
  int* value = NULL;
  int flag = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_HOST, &value, &flag);
  EXPECT(flag && *value == MPI_PROC_NULL);
  MPI_Attr_get(MPI_COMM_WORLD, MPI_IO, &value, &flag);
  EXPECT(flag && *value == MPI_ANY_SOURCE);
  int keys[2];
  MPI_Comm copy;
  static MPI_Comm forgotten;
  MPI_Comm_create_keyval(MPI_COMM_DUP_FN, forget, &keys[0], &forgotten);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &keys[1], NULL);
  for (int at = 0; at < 2; ++at) MPI_Comm_set_attr(MPI_COMM_SELF, keys[at], &rank);
  MPI_Comm_dup(MPI_COMM_SELF, &copy);
  MPI_Comm_get_attr(copy, keys[0], &value, &flag);
  EXPECT(flag && value == &rank);
  MPI_Comm_get_attr(copy, keys[1], &value, &flag);
  EXPECT(!flag);
  const MPI_Comm was = copy;
  EXPECT(MPI_Comm_f2c(MPI_Comm_c2f(copy)) == copy && MPI_Type_f2c(MPI_Type_c2f(MPI_2INT)) == MPI_2INT);
  MPI_Comm_free(&copy);
  MPI_Comm_free_keyval(&keys[0]);
  EXPECT(forgotten == was && keys[0] == MPI_KEYVAL_INVALID);

  char name[2 * MPI_MAX_OBJECT_NAME] = "";
  memset(name, 'n', sizeof name - 1);
  MPI_Comm_set_name(MPI_COMM_SELF, name);
  MPI_Comm_get_name(MPI_COMM_SELF, name, &flag);
  EXPECT(flag == MPI_MAX_OBJECT_NAME - 1 && name[flag] == '\0' && name[flag + 1] == 'n');
}

static void subtract(void* in, void* inout, int* count, MPI_Datatype* type) {
  EXPECT(*type == MPI_LONG);
  for (int at = 0; at < *count; ++at) ((long*)inout)[at] = ((long*)in)[at] - ((long*)inout)[at];
}

static void collectives(void) {
  MPI_Op operation;
  long number = 10 + 3 * rank;
  MPI_Op_create(subtract, 0, &operation);
  MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_LONG, operation, MPI_COMM_WORLD);
  MPI_Op_free(&operation);
  EXPECT(number == -3 && operation == MPI_OP_NULL);
  int numbers[2] = {rank, rank};
  const MPI_Datatype garbage = (MPI_Datatype)(MPI_Aint)0x12345678;
  MPI_Gather(&rank, 1, MPI_INT, numbers, 1, rank == 0 ? MPI_INT : garbage, 0, MPI_COMM_WORLD);
  EXPECT(numbers[1] == 1);
  numbers[0] = numbers[1] = rank;
  const MPI_Datatype types[] = {MPI_INT, MPI_INT};
  MPI_Alltoallw(MPI_IN_PLACE, NULL, NULL, NULL, numbers, (int[]){1, 1}, (int[]){0, 4}, types, MPI_COMM_WORLD);
  EXPECT(numbers[0] == 0 && numbers[1] == 1);

  MPI_Comm comm;
  int found = 0;
  MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){2}, (int[]){0}, 0, &comm);
  MPI_Topo_test(comm, &found);
  MPI_Cart_shift(comm, 0, 1, &numbers[0], &numbers[1]);
  EXPECT(found == MPI_CART && numbers[rank] == MPI_PROC_NULL);
  MPI_Comm_compare(comm, MPI_COMM_WORLD, &found);
  EXPECT(found == MPI_CONGRUENT);
  MPI_Comm_free(&comm);
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &other, MPI_UNWEIGHTED, 1, &other, MPI_UNWEIGHTED, MPI_INFO_NULL, 0,
                                 &comm);
  MPI_Dist_graph_neighbors_count(comm, &numbers[0], &numbers[1], &found);
  EXPECT(found == 0);
  MPI_Neighbor_alltoallw(&rank, (int[]){1}, (MPI_Aint[]){0}, types, &found, (int[]){1}, (MPI_Aint[]){0}, types, comm);
  EXPECT(found == other);
  MPI_Comm_free(&comm);
#ifdef OPEN_MPI
  MPI_Comm_split_type(MPI_COMM_WORLD, OMPI_COMM_TYPE_HOST, 0, MPI_INFO_NULL, &comm);
#else
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
#endif
  MPI_Comm_size(comm, &found);
  EXPECT(found == 2);
  MPI_Comm_free(&comm);
}

static void datatypes(void) {
  MPI_Datatype type;
  MPI_Datatype old;
  int integers[12];
  int size = 0;
  /* 19 is the standard ABI's default block size. */
  const int given[] = {2,
                       0,
                       2,
                       40,
                       3,
                       MPI_DISTRIBUTE_CYCLIC,
                       MPI_DISTRIBUTE_NONE,
                       19,
                       MPI_DISTRIBUTE_DFLT_DARG,
                       2,
                       1,
                       MPI_ORDER_FORTRAN};
  MPI_Type_create_darray(2, 0, 2, given + 3, given + 5, given + 7, given + 9, given[11], MPI_CHAR, &type);
  MPI_Type_size(type, &size);
  EXPECT(size == 21 * 3);
  MPI_Type_get_contents(type, 12, 0, 1, integers, NULL, &old);
  EXPECT(memcmp(integers, given, sizeof given) == 0 && old == MPI_CHAR);
  MPI_Type_get_envelope(type, &integers[0], &integers[1], &integers[2], &size);
  EXPECT(size == MPI_COMBINER_DARRAY);
  MPI_Type_free(&type);

  MPI_Aint bounds[2];
  MPI_Type_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){-3, 0, 6}, (MPI_Datatype[]){MPI_LB, MPI_INT, MPI_UB}, &type);
  MPI_Type_lb(type, &bounds[0]);
  MPI_Type_ub(type, &bounds[1]);
  EXPECT(bounds[0] == -3 && bounds[1] == 6);
  MPI_Type_free(&type);
  MPI_Type_struct(2, (int[]){1, 1}, (MPI_Aint[]){8, 40}, (MPI_Datatype[]){MPI_INT, MPI_UB}, &type);
  MPI_Type_extent(type, &bounds[0]);
  EXPECT(bounds[0] == 32);
  MPI_Datatype members[2];
  MPI_Type_get_contents(type, 3, 2, 2, integers, bounds, members);
  EXPECT(members[1] == MPI_UB && bounds[1] == 40);
  MPI_File file;
  MPI_File_open(MPI_COMM_SELF, "/dev/null", MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL);
  MPI_File_get_type_extent(file, type, &bounds[0]);
  MPI_File_close(&file);
  EXPECT(bounds[0] == 32);
  MPI_Type_free(&type);
  MPI_Type_struct(2, (int[]){1, 1}, (MPI_Aint[]){-3, 0}, (MPI_Datatype[]){MPI_LB, MPI_INT}, &type);
  MPI_Type_extent(type, &bounds[0]);
  EXPECT(bounds[0] == 8);
  MPI_Type_free(&type);
  MPI_Type_match_size(MPI_TYPECLASS_REAL, 8, &type);
  EXPECT(type == MPI_REAL8 || type == MPI_DOUBLE_PRECISION);
}

static int query(void* state, MPI_Status* status) {
  (void)state;
  status->MPI_SOURCE = MPI_PROC_NULL;
  status->MPI_TAG = 4;
  MPI_Status_set_cancelled(status, 0);
  return MPI_Status_set_elements(status, MPI_INT, 7);
}

static int release(void* state) {
  ++*(int*)state;
  return MPI_SUCCESS;
}

static void generalized_requests(void) {
  MPI_Request request;
  MPI_Status status;
  int released = 0;
  int count = 0;
  MPI_Grequest_start(query, release, NULL, &released, &request);
  MPI_Grequest_complete(request);
  MPI_Wait(&request, &status);
  MPI_Get_count(&status, MPI_INT, &count);
  EXPECT(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == 4 && count == 7 && released == 1);
}

static void windows_and_files(const char* path) {
  MPI_Win window;
  int* memory = NULL;
  int* value = NULL;
  int flag = 0;
  MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
  MPI_Win_get_attr(window, MPI_WIN_CREATE_FLAVOR, &value, &flag);
  EXPECT(flag && *value == MPI_WIN_FLAVOR_ALLOCATE);
  MPI_Win_get_attr(window, MPI_WIN_MODEL, &value, &flag);
  EXPECT(flag && *value == MPI_WIN_UNIFIED);
  MPI_Win_fence(MPI_MODE_NOPRECEDE | MPI_MODE_NOSTORE, window);
  MPI_Put(&rank, 1, MPI_INT, other, 0, 1, MPI_INT, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  MPI_Win_lock(MPI_LOCK_SHARED, rank, MPI_MODE_NOCHECK, window);
  EXPECT(*memory == other);
  MPI_Win_unlock(rank, window);
  MPI_Win_free(&window);

  MPI_File file;
  MPI_Offset position = 0;
  const int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
  EXPECT(class_of(MPI_File_open(MPI_COMM_SELF, "/no/such", MPI_MODE_RDONLY, MPI_INFO_NULL, &file)) ==
         MPI_ERR_NO_SUCH_FILE);
  EXPECT(MPI_File_open(MPI_COMM_WORLD, path, mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
  MPI_File_get_amode(file, &flag);
  EXPECT(flag == mode && MPI_File_f2c(MPI_File_c2f(file)) == file);
  MPI_File_set_size(file, 100);
  MPI_File_seek(file, -4, MPI_SEEK_END);
  MPI_File_get_position(file, &position);
  MPI_File_close(&file);
  EXPECT(position == 96 && file == MPI_FILE_NULL);
}

static void tools(void) {
  int count = 0;
  int bound = 0;
  MPI_T_pvar_session session;
  MPI_T_init_thread(MPI_THREAD_MULTIPLE, &count);
  EXPECT(count == MPI_THREAD_MULTIPLE);
  MPI_T_pvar_session_create(&session);
  MPI_T_pvar_get_num(&count);
  for (int index = 0; index < count; ++index) {
    int verbosity = 0;
    int kind = 0;
    int binding = 0;
    int length = 0;
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_T_pvar_handle handle;
    MPI_T_pvar_get_info(index, NULL, NULL, &verbosity, &kind, NULL, NULL, NULL, NULL, &binding, NULL, NULL, NULL);
    EXPECT(verbosity >= MPI_T_VERBOSITY_USER_BASIC && verbosity <= MPI_T_VERBOSITY_MPIDEV_ALL);
    EXPECT(kind >= MPI_T_PVAR_CLASS_STATE && kind <= MPI_T_PVAR_CLASS_GENERIC);
    bound += binding == MPI_T_BIND_MPI_COMM;
    EXPECT(MPI_T_pvar_handle_alloc(session, index, &world, &handle, &length) == MPI_SUCCESS);
  }
  EXPECT(bound > 0 && MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES) == MPI_SUCCESS);
  EXPECT(MPI_T_cvar_get_index("no such", &count) == MPI_T_ERR_INVALID_NAME);
  MPI_T_pvar_session_free(&session);
  MPI_T_finalize();
}

static void failed_spawn(void) {
  MPI_Comm children;
  int codes[3] = {-7, -7, -7};
  char* commands[] = {"/no/such"};
  MPI_Info info = MPI_INFO_NULL;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  const int code = MPI_Comm_spawn_multiple(rank == 0 ? 1 : 1 << 30, commands, MPI_ARGVS_NULL, (int[]){2}, &info, 0,
                                           MPI_COMM_WORLD, &children, codes);
  EXPECT(code == MPI_ERR_SPAWN && codes[0] == MPI_ERR_SPAWN && codes[1] == MPI_ERR_SPAWN && codes[2] == -7);
}

#ifdef OPEN_MPI
static void extensions(void) {
  double pairs[2][4] = {{1, 2, 3, 4 + rank}};
  int size = 0;
  MPI_Type_size(MPI_2COMPLEX, &size);
  MPI_Bcast(pairs[0], 1, MPI_2DOUBLE_COMPLEX, 1, MPI_COMM_WORLD);
  EXPECT(size == 16 && pairs[0][3] == 5);
  EXPECT(class_of(MPI_Allreduce(pairs[0], pairs[1], 1, MPI_2COMPLEX, MPI_MAXLOC, MPI_COMM_WORLD)) == MPI_ERR_OP);

  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  char texts[3][OMPI_AFFINITY_STRING_MAX];
  EXPECT(OMPI_Affinity_str(OMPI_AFFINITY_LAYOUT_FMT, texts[0], texts[1], texts[2]) == MPI_SUCCESS);
  if (strcmp(texts[2], "[.]") == 0) return;
  char* const bound = strchr(texts[1], 'B');
  EXPECT(bound != NULL);
  *bound = '.';
  EXPECT(strcmp(texts[1], texts[2]) == 0);
  OMPI_Affinity_str(OMPI_AFFINITY_RSRC_STRING_FMT, texts[0], texts[1], texts[2]);
  EXPECT(sscanf(texts[1], "socket %*d[core %*d[hwt %d]]", &size) == 1 && strstr(texts[2], "socket 0 has ") != NULL);
}
#else
#ifndef MPIX_EQUAL
#define MPIX_EQUAL ((MPI_Op)0x5800000f)
#endif

static void extensions(void) {
  int equal = -1;
  const int numbers[] = {7, rank, 9};
  MPI_Datatype ends;
  MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
  MPI_Type_commit(&ends);
  MPI_Allreduce(numbers, &equal, 1, ends, MPIX_EQUAL, MPI_COMM_WORLD);
  MPI_Type_free(&ends);
  EXPECT(equal == 1);
  MPI_Reduce(numbers, &equal, 3, MPI_INT, MPIX_EQUAL, 1, MPI_COMM_WORLD);
  EXPECT(equal == (rank != 1));
  MPI_Allreduce_c(numbers, &equal, 2, MPI_INT, MPIX_EQUAL, MPI_COMM_WORLD);
  EXPECT(equal == 0);

  MPI_Info info;
  MPI_Comm comm;
  MPI_Info_create(&info);
  MPI_Info_set(info, "nbhd_common_dirname", rank == 0 ? "/" : "/no/such");
  MPI_Comm_split_type(MPI_COMM_WORLD, MPIX_COMM_TYPE_NEIGHBORHOOD, 0, info, &comm);
  MPI_Info_free(&info);
  EXPECT((comm != MPI_COMM_NULL) == (rank == 0));
  if (rank == 0) MPI_Comm_free(&comm);
}
#endif

int main(int count, char** arguments) {
  char version[MPI_MAX_LIBRARY_VERSION_STRING];
  int number = 0;
  MPI_Init_thread(&count, &arguments, MPI_THREAD_SERIALIZED, &number);
  EXPECT(number >= MPI_THREAD_SERIALIZED && number <= MPI_THREAD_MULTIPLE);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  other = 1 - rank;
  statuses();
  request_arrays(3);
  request_arrays(1000);
  partial_completions();
  errors();
  attributes();
  collectives();
  datatypes();
  generalized_requests();
  windows_and_files(arguments[1]);
  tools();
  failed_spawn();
  extensions();
  MPI_Get_library_version(version, &number);
  printf("%d: %s\n", rank, version);
  return MPI_Finalize();
}

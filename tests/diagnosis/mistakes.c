/* Programs for the checking mode, on three ranks. Usage: mistakes CASE. */
#include <mpi.h>
#include <stddef.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define MANY 200000

static int rank;
static int from[MANY];
static int to[MANY];

static MPI_Datatype pair_of(MPI_Datatype first, MPI_Datatype second) {
  MPI_Datatype type;
  MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){first, second}, &type);
  MPI_Type_commit(&type);
  return type;
}

/* Rank 0 sends to rank 1, either before or after the receive is posted. */
static void pass(int count, MPI_Datatype sent, int room, MPI_Datatype expected, int early) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 1 && !early) MPI_Irecv(to, room, expected, 0, 5, WORLD, &request);
  if (rank == 0 && early) MPI_Isend(from, count, sent, 1, 5, WORLD, &request);
  if (rank == 1 && early) MPI_Probe(0, 5, WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
  if (rank == 0 && !early) MPI_Send(from, count, sent, 1, 5, WORLD);
  if (rank == 1 && early) MPI_Recv(to, room, expected, 0, 5, WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Whatever else takes a buffer must bear with one that keeps its type. */
static void use_a_window(void) {
  MPI_Win window;
  int sum = 0;
  MPI_Win_create(&sum, sizeof sum, 1, MPI_INFO_NULL, WORLD, &window);
  MPI_Win_fence(0, window);
  MPI_Accumulate(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, window);
  MPI_Win_fence(0, window);
  MPI_Get(to, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
  if (to[0] != 3) MPI_Abort(WORLD, 98);
}

static void correct(void) {
  use_a_window();
  MPI_Datatype strided;
  MPI_Type_vector(4, 1, 2, MPI_INT, &strided);
  MPI_Type_commit(&strided);
  for (int early = 0; early < 2; ++early) {
    pass(4, MPI_INT, 1, strided, early);
    pass(3, MPI_2INT, 9, MPI_INT, early);
    pass(1, MPI_DOUBLE, 2, pair_of(MPI_DOUBLE, MPI_INT), early);
    pass(2, MPI_DOUBLE_INT, 2, pair_of(MPI_DOUBLE, MPI_INT), early);
    pass(MANY, MPI_INT, MANY * 4, MPI_BYTE, early);
    pass(8, MPI_PACKED, 1, MPI_DOUBLE, early);
    pass(0, MPI_INT, 1, MPI_FLOAT, early);
  }
  MPI_Comm half;
  MPI_Comm both;
  MPI_Comm_split(WORLD, rank == 0, 0, &half);
  MPI_Intercomm_create(half, 0, WORLD, rank == 0, 0, &both);
  for (int round = 0; round < 40; ++round) {
    MPI_Request request;
    MPI_Bcast(to, rank == 1 ? 1 : 4, rank == 1 ? strided : MPI_INT, round % 3, WORLD);
    MPI_Gather(rank == 0 ? MPI_IN_PLACE : from, 2, MPI_INT, to, 1, MPI_2INT, 0, WORLD);
    MPI_Bcast(to, 1, MPI_INT, rank == 0 ? 1 : rank == 2 ? MPI_ROOT : MPI_PROC_NULL, both);
    from[0] = rank + round;
    MPI_Iallreduce(from, to, 1, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (to[0] != 3 + 3 * round) MPI_Abort(WORLD, 99);
  }
}

static void expected_message(void) { pass(1, MPI_INT, 1, MPI_FLOAT, 0); }
/* After enough traffic for the shortcuts to serve. */
static void late_message(void) {
  for (int round = 0; round < 2000; ++round) pass(1, MPI_INT, 1, MPI_INT, 0);
  expected_message();
}
static void early_message(void) { pass(1, MPI_INT, 1, MPI_UNSIGNED, 1); }
static void large_message(void) { pass(MANY, MPI_INT, MANY / 2, MPI_DOUBLE, 1); }
static void mixed_message(void) { pass(2, pair_of(MPI_INT, MPI_FLOAT), 2, pair_of(MPI_FLOAT, MPI_INT), 0); }

static void buffered_message(void) {
  MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
  if (rank == 0) MPI_Bsend(from, 2, MPI_LONG, 1, 5, WORLD);
  if (rank == 1) MPI_Recv(to, 2, MPI_LONG_LONG, 0, 5, WORLD, MPI_STATUS_IGNORE);
}

static void calls(void) { rank == 1 ? MPI_Barrier(WORLD) : MPI_Bcast(to, 0, MPI_INT, 0, WORLD); }
static void roots(void) { MPI_Bcast(to, 1, MPI_INT, rank == 2 ? 2 : 0, WORLD); }
static void operations(void) { MPI_Allreduce(from, to, 1, MPI_INT, rank == 2 ? MPI_MAX : MPI_SUM, WORLD); }
static void types(void) { MPI_Allreduce(from, to, 1, rank == 2 ? MPI_FLOAT : MPI_INT, MPI_SUM, WORLD); }
static void own_types(void) { MPI_Allgather(from, 1, MPI_INT, to, 1, MPI_FLOAT, WORLD); }

static void listed_types(void) {
  MPI_Gatherv(from, 1, rank == 2 ? MPI_FLOAT : MPI_INT, to, (int[]){1, 1, 1}, (int[]){0, 1, 2}, MPI_INT, 0, WORLD);
}

static void nonblocking_roots(void) {
  MPI_Request request;
  MPI_Ibcast(to, 1, MPI_INT, rank, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void extra_barrier(void) {
  if (rank == 0) MPI_Barrier(WORLD);
}

static void leaks(void) {
  MPI_Request request;
  if (rank == 0) {
    for (int index = 0; index < 3; ++index) MPI_Irecv(to + index, 1, MPI_INT, MPI_ANY_SOURCE, 6, WORLD, &request);
    MPI_Isend(from, 2, MPI_INT, 1, 4, WORLD, &request);
    MPI_Recv_init(to, 1, MPI_INT, 2, 3, WORLD, &request);
    MPI_Isend(from, 1, MPI_INT, 2, 2, WORLD, &request);
    MPI_Request_free(&request);
  }
  if (rank == 1) MPI_Probe(0, 4, WORLD, MPI_STATUS_IGNORE);
  if (rank == 2) MPI_Recv(to, 1, MPI_INT, 0, 2, WORLD, MPI_STATUS_IGNORE);
}

#define CASE(name) {#name, name}

static const struct {
  const char* name;
  void (*run)(void);
} cases[] = {CASE(correct),
             CASE(expected_message),
             CASE(late_message),
             CASE(early_message),
             CASE(large_message),
             CASE(mixed_message),
             CASE(buffered_message),
             CASE(calls),
             CASE(roots),
             CASE(operations),
             CASE(types),
             CASE(own_types),
             CASE(listed_types),
             CASE(nonblocking_roots),
             CASE(extra_barrier),
             CASE(leaks)};

int main(int count, char** words) {
  MPI_Init(&count, &words);
  MPI_Comm_rank(WORLD, &rank);
  for (size_t index = 0; index < sizeof cases / sizeof *cases; ++index) {
    if (strcmp(words[1], cases[index].name) == 0) cases[index].run();
  }
  return MPI_Finalize();
}

/* What each call does when a rank has died at a chosen point. The argument names the case, which needs four ranks. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "expect.h"

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define FAILS(call) EXPECT(call, MPIX_ERR_PROC_FAILED)
#define PENDS(call) EXPECT(call, MPIX_ERR_PROC_FAILED_PENDING)
#define REVOKED(call) EXPECT(call, MPIX_ERR_REVOKED)

enum { large = 4 << 20 };
static char bytes[large];
static int rank, value, flag;
static MPI_Request request;
static MPI_Status status;
static const char* argument;

static int count_failed(MPI_Comm comm) {
  MPI_Group group;
  int count = 0;
  OK(MPIX_Comm_get_failed(comm, &group));
  OK(MPI_Group_size(group, &count));
  OK(MPI_Group_free(&group));
  return count;
}

static void await_failures(int count) {
  while (count_failed(WORLD) < count) usleep(1000);
}

/* Returns once all live ranks have come. */
static void meet(void) {
  int ignored = 0;
  MPIX_Comm_agree(WORLD, &ignored);
}

/* Only when nobody is still in a call that the death could fail. */
static void kill_rank(int victim) {
  meet();
  if (rank == victim) raise(SIGKILL);
}

static void messages(void) {
  if (rank == 0) {
    OK(MPI_Send(&rank, 1, MPI_INT, 1, 0, WORLD));
    OK(MPI_Ssend(NULL, 0, MPI_INT, 1, 2, WORLD));
    raise(SIGKILL);
  }
  if (rank == 1) {
    OK(MPI_Recv(NULL, 0, MPI_INT, 0, 2, WORLD, IGNORE));
    await_failures(1);
    /* What had come before the death is still there. */
    value = -1;
    OK(MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, IGNORE));
    EXPECT(value, 0);
  }
  MPI_Message message;
  FAILS(MPI_Recv(bytes, large, MPI_BYTE, 0, 0, WORLD, IGNORE));
  FAILS(MPI_Send(bytes, large, MPI_BYTE, 0, 0, WORLD));
  FAILS(MPI_Send(bytes, 1, MPI_BYTE, 0, 0, WORLD));
  FAILS(MPI_Bsend(bytes, 1, MPI_BYTE, 0, 0, WORLD));
  FAILS(MPI_Probe(0, 0, WORLD, IGNORE));
  FAILS(MPI_Iprobe(0, MPI_ANY_TAG, WORLD, &flag, IGNORE));
  FAILS(MPI_Mprobe(MPI_ANY_SOURCE, 9, WORLD, &message, IGNORE));
  FAILS(MPI_Sendrecv_replace(bytes, 8, MPI_BYTE, 0, 0, 0, 0, WORLD, IGNORE));
  OK(MPI_Irecv(bytes, 1, MPI_BYTE, 0, 0, WORLD, &request));
  EXPECT(MPI_Waitall(1, &request, &status), MPI_ERR_IN_STATUS);
  FAILS(status.MPI_ERROR);
  EXPECT(request == MPI_REQUEST_NULL, 1);
  OK(MPI_Send_init(bytes, 1, MPI_BYTE, 0, 0, WORLD, &request));
  for (int start = 0; start < 2; ++start) {
    OK(MPI_Start(&request));
    FAILS(MPI_Wait(&request, IGNORE));
  }
  OK(MPI_Request_free(&request));
  OK(MPI_Precv_init(bytes, 2, 1, MPI_BYTE, 0, 0, WORLD, MPI_INFO_NULL, &request));
  OK(MPI_Start(&request));
  FAILS(MPI_Wait(&request, IGNORE));
  OK(MPI_Request_free(&request));
  /* The survivors still reach each other. */
  OK(MPI_Sendrecv(&rank, 1, MPI_INT, rank % 3 + 1, 1, &value, 1, MPI_INT, (rank + 1) % 3 + 1, 1, WORLD, IGNORE));
  EXPECT(value, (rank + 1) % 3 + 1);
}

static void wildcards(void) {
  int later = 0, index = -1, count = 0;
  MPI_Request specific;
  if (rank == 0) OK(MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request));
  if (rank == 0) OK(MPI_Irecv(&later, 1, MPI_INT, 1, 0, WORLD, &specific));
  kill_rank(3);
  if (rank == 1) {
    OK(MPI_Recv(NULL, 0, MPI_INT, 0, 1, WORLD, IGNORE));
    for (value = 10; value < 12; ++value) OK(MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD));
  }
  if (rank != 0) return;
  PENDS(MPI_Wait(&request, IGNORE));
  PENDS(MPI_Test(&request, &flag, IGNORE));
  EXPECT(flag, 0);
  PENDS(MPI_Waitany(1, &request, &index, IGNORE));
  EXPECT(index, 0);
  EXPECT(MPI_Waitsome(1, &request, &count, &index, &status), MPI_ERR_IN_STATUS);
  PENDS(status.MPI_ERROR);
  EXPECT(MPI_Testall(1, &request, &flag, &status), MPI_ERR_IN_STATUS);
  EXPECT(flag, 0);
  FAILS(MPI_Recv(bytes, 1, MPI_BYTE, MPI_ANY_SOURCE, 5, WORLD, IGNORE));
  OK(MPIX_Comm_ack_failed(WORLD, 0, &count));
  EXPECT(count, 0);
  OK(MPIX_Comm_ack_failed(WORLD, 4, &count));
  EXPECT(count, 1);
  OK(MPI_Send(NULL, 0, MPI_INT, 1, 1, WORLD));
  OK(MPI_Wait(&request, &status));
  OK(MPI_Wait(&specific, IGNORE));
  /* It has kept its place. */
  EXPECT(value * 100 + later, 1011);
}

/* Whoever reads its second half dies. */
static char* make_trap(size_t size) {
  const size_t half = (size / 2 + 65535) / 65536 * 65536;
  char* const memory = mmap(NULL, 2 * half, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(mprotect(memory + half, half, PROT_NONE), 0);
  EXPECT(prctl(PR_SET_DUMPABLE, 0), 0); /* for no core file */
  return memory + half - size / 2;
}

static void half_a_message(void) {
  const int size = atoi(argument);
  meet();
  if (rank == 3) {
    /* The trap is the sender's, so only a pack of its own may spring it. */
    MPI_Datatype type;
    OK(MPI_Type_vector(size / 128, 64, 128, MPI_BYTE, &type));
    OK(MPI_Type_commit(&type));
    MPI_Send(make_trap(size), 1, type, 0, 0, WORLD);
    EXPECT(0, 1);
  }
  if (rank == 0) FAILS(MPI_Recv(bytes, large, MPI_BYTE, 3, 0, WORLD, IGNORE));
  await_failures(1);
  /* These go through the inbox in which it has left a slot unfilled. */
  for (int sender = 1; sender < 3; ++sender) {
    if (rank == sender) OK(MPI_Ssend(&rank, 1, MPI_INT, 0, 1, WORLD));
    if (rank == 0) OK(MPI_Recv(&value, 1, MPI_INT, sender, 1, WORLD, IGNORE));
  }
}

static void taken_message(void) {
  MPI_Message message;
  if (rank == 3) OK(MPI_Isend(bytes, large, MPI_BYTE, 0, 0, WORLD, &request));
  if (rank == 0) OK(MPI_Mprobe(3, 0, WORLD, &message, IGNORE));
  kill_rank(3);
  await_failures(1);
  if (rank == 0) FAILS(MPI_Mrecv(bytes, large, MPI_BYTE, &message, IGNORE));
}

static void collectives(void) {
  MPI_Request persistent;
  MPI_Comm child;
  /* Enough for shared memory to take over. */
  for (int round = 0; round < 100; ++round) OK(MPI_Barrier(WORLD));
  OK(MPI_Barrier_init(WORLD, MPI_INFO_NULL, &persistent));
  kill_rank(0);
  OK(MPI_Ibarrier(WORLD, &request));
  FAILS(MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, WORLD));
  FAILS(MPI_Wait(&request, IGNORE));
  FAILS(MPI_Bcast(bytes, large, MPI_BYTE, 0, WORLD));
  OK(MPI_Start(&persistent));
  FAILS(MPI_Wait(&persistent, IGNORE));
  OK(MPI_Request_free(&persistent));
  FAILS(MPI_Comm_dup(WORLD, &child));
  FAILS(MPI_Comm_split(WORLD, 0, 0, &child));
  MPI_Group all, alive;
  OK(MPI_Comm_group(WORLD, &all));
  OK(MPI_Group_excl(all, 1, (int[]){0}, &alive));
  FAILS(MPI_Comm_create_group(WORLD, all, 0, &child));
  OK(MPI_Comm_create_group(WORLD, alive, 0, &child));
  OK(MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, child));
  EXPECT(value, 6);
}

static void revocation(void) {
  MPI_Comm half;
  MPI_Request persistent;
  OK(MPI_Comm_split(WORLD, rank / 2, 0, &half));
  const int other = 1 - rank % 2;
  /* Enough for the shortcuts to take over. */
  for (int round = 0; round < 100; ++round) {
    OK(MPI_Sendrecv_replace(&value, 1, MPI_INT, other, 0, other, 0, half, IGNORE));
    OK(MPI_Barrier(half));
  }
  OK(MPI_Send_init(&value, 1, MPI_INT, other, 3, half, &persistent));
  if (rank < 2) OK(MPI_Issend(bytes, large, MPI_BYTE, other, 1, half, &request));
  meet();
  if (rank == 0) OK(MPIX_Comm_revoke(half));
  if (rank < 2) {
    REVOKED(MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 2, half, IGNORE));
    REVOKED(MPI_Wait(&request, IGNORE));
    REVOKED(MPI_Send(&value, 1, MPI_INT, other, 0, half));
    REVOKED(MPI_Iprobe(other, 0, half, &flag, IGNORE));
    REVOKED(MPI_Bcast(&value, 1, MPI_INT, 0, half));
    OK(MPI_Irecv(&value, 1, MPI_INT, other, 0, half, &request));
    REVOKED(MPI_Wait(&request, IGNORE));
    OK(MPI_Start(&persistent));
    REVOKED(MPI_Wait(&persistent, IGNORE));
    MPI_Comm mended;
    REVOKED(MPI_Comm_dup(half, &mended));
    OK(MPIX_Comm_shrink(half, &mended));
    OK(MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, mended));
    EXPECT(value, 1);
  }
  meet();
  /* The other half has the same context. */
  OK(MPIX_Comm_is_revoked(half, &flag));
  EXPECT(flag, rank < 2);
  if (rank >= 2) OK(MPI_Barrier(half));
  OK(MPI_Request_free(&persistent));
  OK(MPI_Comm_free(&half));
  meet();
  OK(MPIX_Comm_revoke(WORLD));
}

/* The agent is stopped meanwhile, so that only the sender can tell of the revocation. */
static void taken_back(void) {
  MPI_Comm comm;
  OK(MPI_Comm_dup(WORLD, &comm));
  OK(MPI_Barrier(comm));
  if (rank == 0) {
    OK(MPI_Issend(&rank, 1, MPI_INT, 1, 0, comm, &request));
    OK(MPI_Send(&rank, 1, MPI_INT, 1, 0, comm));
    OK(MPI_Sendrecv(NULL, 0, MPI_INT, 1, 0, NULL, 0, MPI_INT, 1, 0, WORLD, IGNORE));
    kill(getppid(), SIGSTOP);
    OK(MPIX_Comm_revoke(comm));
    REVOKED(MPI_Wait(&request, IGNORE));
    OK(MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD));
  } else if (rank == 1) {
    OK(MPI_Sendrecv(NULL, 0, MPI_INT, 0, 0, NULL, 0, MPI_INT, 0, 0, WORLD, IGNORE));
    OK(MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, IGNORE));
    const int outcome = MPI_Recv(&value, 1, MPI_INT, 0, 0, comm, IGNORE);
    kill(getppid(), SIGCONT);
    REVOKED(outcome);
  }
}

static void agreement(void) {
  MPI_Comm half, inter, shrunk;
  OK(MPI_Comm_split(WORLD, rank / 2, 0, &half));
  OK(MPI_Intercomm_create(half, 0, WORLD, 2 - rank / 2 * 2, 0, &inter));
  flag = ~(1 << rank);
  OK(MPIX_Comm_agree(inter, &flag));
  EXPECT(flag, rank < 2 ? ~12 : ~3);
  kill_rank(0);
  flag = ~(1 << rank);
  FAILS(MPIX_Comm_agree(WORLD, &flag));
  EXPECT(flag, ~14);
  EXPECT(count_failed(WORLD), 1);
  if (rank != 3) OK(MPIX_Comm_failure_ack(WORLD));
  FAILS(MPIX_Comm_agree(WORLD, &flag));
  OK(MPIX_Comm_failure_ack(WORLD));
  flag = rank | 8;
  OK(MPIX_Comm_iagree(WORLD, &flag, &request));
  OK(MPI_Wait(&request, IGNORE));
  EXPECT(flag, 8);
  MPI_Group acknowledged, all;
  OK(MPIX_Comm_failure_get_acked(WORLD, &acknowledged));
  OK(MPI_Comm_group(WORLD, &all));
  OK(MPI_Group_translate_ranks(acknowledged, 1, (int[]){0}, all, &value));
  EXPECT(value, 0);
  OK(MPIX_Comm_ishrink(inter, &shrunk, &request));
  OK(MPI_Wait(&request, IGNORE));
  EXPECT(size_of(shrunk), rank < 2 ? 1 : 2);
  OK(MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, shrunk));
  EXPECT(value, rank < 2 ? 5 : 1);
  int* tolerant = NULL;
  OK(MPI_Comm_get_attr(WORLD, MPI_FT, &tolerant, &flag));
  EXPECT(flag && *tolerant, 1);
}

static MPI_Win make_window(MPI_Comm comm) {
  MPI_Win window;
  void* base = NULL;
  OK(MPI_Win_allocate(1 << 16, 1, MPI_INFO_NULL, comm, &base, &window));
  OK(MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN));
  return window;
}

static void lock_holder(void) {
  MPI_Win window = make_window(WORLD);
  if (rank == 3) {
    OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, window));
    OK(MPI_Get(&value, 1, MPI_INT, 2, 0, 1, MPI_INT, window));
    OK(MPI_Win_flush(2, window));
  }
  kill_rank(3);
  /* A lock on another node is only asked for. */
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, window);
  MPI_Get(&value, 1, MPI_INT, 2, 0, 1, MPI_INT, window);
  FAILS(MPI_Win_unlock(2, window));
  FAILS(MPI_Win_fence(0, window));
  /* Finalizing closes it otherwise. */
  if (rank != 1) OK(MPI_Win_free(&window));
  MPI_Comm survivors;
  OK(MPIX_Comm_shrink(WORLD, &survivors));
  window = make_window(survivors);
  OK(MPI_Win_fence(0, window));
  OK(MPI_Win_free(&window));
}

/* The root's broadcast fails after it has lent its buffer, which it then changes. */
static void failed_loan(void) {
  char* data = NULL;
  OK(MPI_Alloc_mem(large, MPI_INFO_NULL, &data));
  memset(data, 1, large);
  for (int round = 0; round < 100; ++round) OK(MPI_Bcast(data, 1, MPI_BYTE, 0, WORLD));
  kill_rank(3);
  await_failures(1);
  /* Until the shortcuts serve again. */
  for (int round = 0; round < 100 && rank < 2; ++round) {
    usleep(500);
    for (int turn = 0; turn < 50; ++turn)
      OK(MPI_Sendrecv_replace(&value, 1, MPI_INT, !rank, 0, !rank, 0, WORLD, IGNORE));
  }
  if (rank == 1) OK(MPI_Recv(NULL, 0, MPI_INT, 0, 1, WORLD, IGNORE));
  if (rank == 2) return;
  OK(MPI_Ibcast(data, large, MPI_BYTE, 0, WORLD, &request));
  if (MPI_Wait(&request, IGNORE) == MPI_SUCCESS) EXPECT(data[large - 1], 1);
  if (rank == 0) {
    memset(data, 2, large);
    OK(MPI_Send(NULL, 0, MPI_INT, 1, 1, WORLD));
  }
}

/* Most of the first segment of the windows' heap, which it can give only while nothing else is taken from it. */
static void* take_widest_block(MPI_Win* window) {
  void* block = NULL;
  OK(MPI_Win_allocate((16 << 20) - (32 << 10), 1, MPI_INFO_NULL, MPI_COMM_SELF, &block, window));
  return block;
}

static void wrecked_windows(void) {
  MPI_Win windows[3];
  MPI_Comm survivors;
  MPI_Win widest;
  void* const block = take_widest_block(&widest);
  OK(MPI_Win_free(&widest));
  for (int index = 0; index < 3; ++index) windows[index] = make_window(WORLD);
  kill_rank(3);
  await_failures(1);
  for (int index = 0; index < 3 && rank != 1; ++index) OK(MPI_Win_free(&windows[index]));
  /* Rank 1 may still store into them, and then dies without having freed them. */
  EXPECT(take_widest_block(&widest) == block, 0);
  kill_rank(1);
  await_failures(2);
  OK(MPIX_Comm_shrink(WORLD, &survivors));
  windows[0] = make_window(survivors);
  OK(MPI_Win_free(&windows[0]));
  EXPECT(take_widest_block(&widest) == block, 1);
}

static void half_an_accumulate(void) {
  MPI_Win window = make_window(WORLD);
  OK(MPI_Win_lock_all(0, window));
  meet();
  if (rank == 3) MPI_Accumulate(make_trap(4096), 1024, MPI_INT, 2, 0, 1024, MPI_INT, MPI_SUM, window);
  await_failures(1);
  MPI_Accumulate(bytes, 1024, MPI_INT, 2, 0, 1024, MPI_INT, MPI_SUM, window);
  FAILS(MPI_Win_unlock_all(window));
  OK(MPI_Win_free(&window));
}

static void file(void) {
  MPI_File file;
  OK(MPI_File_open(WORLD, argument, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
  kill_rank(0);
  FAILS(MPI_File_write_at_all(file, rank * 4, &rank, 1, MPI_INT, IGNORE));
  /* The shared pointer was in its memory. */
  FAILS(MPI_File_write_shared(file, &rank, 1, MPI_INT, IGNORE));
  FAILS(MPI_File_write_ordered(file, &rank, 1, MPI_INT, IGNORE));
  OK(MPI_File_write_at(file, rank * 4, &rank, 1, MPI_INT, IGNORE));
  FAILS(MPI_File_close(&file));
  FAILS(MPI_File_open(WORLD, argument, MPI_MODE_RDWR, MPI_INFO_NULL, &file));
}

/* Nobody comes to the port, and nobody accepts there. */
static void port(void) {
  char name[MPI_MAX_PORT_NAME] = "";
  MPI_Comm other;
  if (rank == 0) OK(MPI_Open_port(MPI_INFO_NULL, name));
  kill_rank(3);
  FAILS((strcmp(argument, "accept") == 0 ? MPI_Comm_accept : MPI_Comm_connect)(name, MPI_INFO_NULL, 0, WORLD, &other));
}

static void ending(void) {
  if (strcmp(argument, "all_die") == 0) raise(SIGKILL);
  if (rank == 1 && strcmp(argument, "exit") == 0) exit(0);
  if (rank == 1 && strcmp(argument, "abort") == 0) MPI_Abort(WORLD, 7);
  if (rank == 1 && strcmp(argument, "abort_self") == 0) MPI_Abort(MPI_COMM_SELF, 7);
  if (strcmp(argument, "fatal") == 0) OK(MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL));
  if (rank == 1 && strcmp(argument, "fatal") == 0) raise(SIGKILL);
  if (rank == 0) FAILS(MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, IGNORE));
}

static void* finish_without_main(void* unused) {
  usleep(100000);
  OK(MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD));
  raise(SIGKILL);
  return unused;
}

/* Its agent watches its memory, and must not take the end of its first thread for its death. */
static void large_rank(void) {
  pthread_t thread;
  if (rank == 3) {
    const int kind = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
    EXPECT(mmap(NULL, 300 << 20, PROT_READ | PROT_WRITE, kind, -1, 0) != MAP_FAILED, 1);
    usleep(300000);
    EXPECT(pthread_create(&thread, NULL, finish_without_main, NULL), 0);
    pthread_exit(NULL);
  }
  if (rank == 0) OK(MPI_Recv(&value, 1, MPI_INT, 3, 0, WORLD, IGNORE));
  FAILS(MPI_Recv(&value, 1, MPI_INT, 3, 0, WORLD, IGNORE));
}

/* Somebody else kills the ranks, as many as the argument says. */
static void outlive(void) {
  printf("ready\n");
  fflush(stdout);
  while (MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, WORLD) == MPI_SUCCESS) usleep(1000);
  await_failures(atoi(argument));
  MPI_Comm survivors;
  OK(MPIX_Comm_shrink(WORLD, &survivors));
  OK(MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, survivors));
  if (rank_in(survivors) == 0) printf("the sum of the survivors is %d\n", value);
}

#define CASE(name) \
  if (strcmp(argv[1], #name) == 0) run = name

int main(int argc, char** argv) {
  void (*run)(void) = NULL;
  CASE(messages);
  CASE(wildcards);
  CASE(half_a_message);
  CASE(taken_message);
  CASE(collectives);
  CASE(failed_loan);
  CASE(revocation);
  CASE(taken_back);
  CASE(agreement);
  CASE(lock_holder);
  CASE(wrecked_windows);
  CASE(half_an_accumulate);
  CASE(file);
  CASE(port);
  CASE(large_rank);
  CASE(ending);
  CASE(outlive);
  if (run == NULL) return 2;
  argument = argc > 2 ? argv[2] : "";
  OK(MPI_Init(&argc, &argv));
  OK(MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN));
  rank = rank_in(WORLD);
  run();
  OK(MPI_Finalize());
  printf("rank %d has finished\n", rank);
  return 0;
}

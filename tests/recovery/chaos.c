/* Ranks work in rounds, each of another kind, while timers kill them at any instruction, also during recovery. Whatever
 * succeeds must be right, all must agree on every agreement, and the job must end.
 *
 *   chaos SEED KILLS FOLDER shrink|respawn|threads|accept|connect
 *
 * With "threads", more threads work and recover meanwhile, each on its own. The last two are jobs that work together.
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "expect.h"

#define IGNORE MPI_STATUS_IGNORE
#define TRY(call) \
  if (!succeeds(call, __LINE__)) return 0
/* For a function that has something to free. */
#define STEP(call) (well = well && succeeds(call, __LINE__))

enum { most_ints = 1 << 17, most_ranks = 16, side_threads = 2 };
static _Thread_local int out[most_ints], in[most_ints];
static _Thread_local MPI_Comm comm;
static _Thread_local int rank, size, left, right;
static _Thread_local char path[4096];
static const char* folder;
static atomic_int is_over;

static int succeeds(int error, int line) {
  if (error != MPIX_ERR_PROC_FAILED && error != MPIX_ERR_REVOKED) expect_equal(error, MPI_SUCCESS, "the call", line);
  return error == MPI_SUCCESS;
}

static int all_say(int yes, MPI_Comm among) {
  succeeds(MPIX_Comm_agree(among, &yes), __LINE__);
  return yes;
}

static void fill(int count, int turn) {
  for (int at = 0; at < count; at += 61) out[at] = rank + turn + at, in[at] = -1;
}

static void check(int count, int turn, int from) {
  for (int at = 0; at < count; at += 61) EXPECT(in[at], from + turn + at);
}

static int ring(int count, int turns) {
  for (int turn = 0; turn < turns; ++turn) {
    fill(count, turn);
    TRY(MPI_Sendrecv(out, count, MPI_INT, right, 0, in, count, MPI_INT, left, 0, comm, IGNORE));
    check(count, turn, left);
  }
  return 1;
}

static int short_ring(void) { return ring(2, 60); }
static int fragmented_ring(void) { return ring(15000, 15); }
static int long_ring(void) { return ring(most_ints, 6); }

static int wildcards(void) {
  for (int turn = 0; turn < 20; ++turn) {
    const int count = turn % 2 == 0 ? 1 : 6000;
    fill(count, turn);
    if (rank != turn % size) TRY(MPI_Ssend(out, count, MPI_INT, turn % size, 1 + turn, comm));
    for (int heard = 1; rank == turn % size && heard < size; ++heard) {
      MPI_Message message;
      MPI_Status status;
      if (heard % 2 == 0) {
        TRY(MPI_Mprobe(MPI_ANY_SOURCE, 1 + turn, comm, &message, IGNORE));
        TRY(MPI_Mrecv(in, count, MPI_INT, &message, &status));
      } else {
        TRY(MPI_Recv(in, count, MPI_INT, MPI_ANY_SOURCE, 1 + turn, comm, &status));
      }
      check(count, turn, status.MPI_SOURCE);
    }
  }
  return 1;
}

static int collectives(int count, int turns) {
  for (int turn = 0; turn < turns; ++turn) {
    MPI_Request request;
    fill(count, turn);
    if (turn % 3 == 0) {
      TRY(MPI_Allreduce(out, in, count, MPI_INT, MPI_MAX, comm));
      check(count, turn, size - 1);
    } else if (turn % 3 == 1) {
      TRY(MPI_Bcast(rank == turn % size ? out : in, count, MPI_INT, turn % size, comm));
      if (rank != turn % size) check(count, turn, turn % size);
    } else {
      OK(MPI_Iallgather(out, count, MPI_INT, in, count, MPI_INT, comm, &request));
      TRY(MPI_Wait(&request, IGNORE));
      check(count, turn, 0);
    }
  }
  return 1;
}

static int short_collectives(void) { return collectives(1, 150); }
static int long_collectives(void) { return collectives(most_ints / most_ranks, 60); }

static int persistent(void) {
  MPI_Request requests[3];
  int well = 1, sum = 0;
  OK(MPI_Psend_init(out, 2, 3000, MPI_INT, right, 0, comm, MPI_INFO_NULL, &requests[0]));
  OK(MPI_Precv_init(in, 2, 3000, MPI_INT, left, 0, comm, MPI_INFO_NULL, &requests[1]));
  OK(MPI_Allreduce_init(&rank, &sum, 1, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL, &requests[2]));
  for (int turn = 0; turn < 40 && well; ++turn) {
    fill(6000, turn);
    OK(MPI_Startall(3, requests));
    OK(MPI_Pready_range(0, 1, requests[0]));
    for (int index = 2; index >= 0; --index) {
      if (!succeeds(MPI_Wait(&requests[index], IGNORE), __LINE__)) well = 0, MPIX_Comm_revoke(comm);
    }
    if (well) check(6000, turn, left);
    if (well) EXPECT(sum, size * (size - 1) / 2);
  }
  for (int index = 0; index < 3; ++index) OK(MPI_Request_free(&requests[index]));
  return well;
}

static int communicators(void) {
  int well = 1;
  for (int turn = 0; turn < 3; ++turn) {
    MPI_Comm made[4] = {MPI_COMM_NULL, MPI_COMM_NULL, MPI_COMM_NULL, MPI_COMM_NULL};
    MPI_Group group;
    OK(MPI_Comm_group(comm, &group));
    STEP(MPI_Comm_create_group(comm, group, turn, &made[0]));
    STEP(MPI_Comm_split(made[0], rank % 2, 0, &made[1]));
    /* A half may have no dead member, and yet lack a live one. */
    well = all_say(well, comm);
    STEP(MPI_Intercomm_create(made[1], 0, comm, 1 - rank % 2, 7, &made[2]));
    STEP(MPI_Intercomm_merge(made[2], rank % 2, &made[3]));
    if (well) EXPECT(size_of(made[3]), size);
    if (!well) OK(MPIX_Comm_revoke(comm));
    for (int index = 0; index < 4; ++index) {
      if (made[index] != MPI_COMM_NULL) OK(MPI_Comm_free(&made[index]));
    }
    OK(MPI_Group_free(&group));
  }
  return well;
}

static int use_window(MPI_Win window) {
  int well = 1;
  OK(MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN));
  for (int turn = 0; turn < 12 && well; ++turn) {
    const int count = turn % 4 == 0 ? 20000 : 500, target = turn % 2;
    fill(count, turn);
    STEP(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window));
    STEP(MPI_Accumulate(out, count, MPI_INT, target, 0, count, MPI_INT, MPI_REPLACE, window));
    STEP(MPI_Win_flush(target, window));
    STEP(MPI_Get(in, count, MPI_INT, target, 0, count, MPI_INT, window));
    STEP(MPI_Win_unlock(target, window));
    if (well) check(count, turn, rank);
    STEP(MPI_Win_fence(0, window));
    STEP(MPI_Put(out, count, MPI_INT, right, 0, count, MPI_INT, window));
    STEP(MPI_Win_fence(MPI_MODE_NOSUCCEED, window));
  }
  OK(MPI_Win_free(&window));
  return well;
}

static int allocated_window(void) {
  MPI_Win window;
  void* base = NULL;
  TRY(MPI_Win_allocate(sizeof in, sizeof(int), MPI_INFO_NULL, comm, &base, &window));
  return use_window(window);
}

static int private_window(void) {
  static _Thread_local int memory[most_ints];
  MPI_Win window;
  TRY(MPI_Win_create(memory, sizeof memory, sizeof(int), MPI_INFO_NULL, comm, &window));
  return use_window(window);
}

static int file(void) {
  enum { count = 2000 };
  MPI_File file;
  MPI_Datatype stripes;
  int well = 1;
  TRY(MPI_File_open(comm, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
  OK(MPI_Type_vector(count, 1, size, MPI_INT, &stripes));
  OK(MPI_Type_commit(&stripes));
  for (int turn = 0; turn < 4 && well; ++turn) {
    fill(count, turn);
    STEP(MPI_File_set_atomicity(file, turn % 2));
    STEP(MPI_File_set_view(file, rank * sizeof(int), MPI_INT, stripes, "native", MPI_INFO_NULL));
    STEP(MPI_File_write_at_all(file, 0, out, count, MPI_INT, IGNORE));
    STEP(MPI_File_read_at_all(file, 0, in, count, MPI_INT, IGNORE));
    if (well) check(count, turn, rank);
    STEP(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    STEP(MPI_File_write_shared(file, out, 10, MPI_INT, IGNORE));
  }
  OK(MPI_Type_free(&stripes));
  return succeeds(MPI_File_close(&file), __LINE__) && well;
}

/* Each agreement also tells whether all had the same outcome from the one before. */
static int agreements(void) {
  int former = 0;
  for (int turn = 0; turn < 40; ++turn) {
    int flag = (former & 0x3ff) << 20 | (~former & 0x3ff) << 10 | (0x1ff & ~(1 << (rank + turn) % 9));
    const int sent = flag, well = succeeds(MPIX_Comm_agree(comm, &flag), __LINE__);
    EXPECT(flag >> 10, sent >> 10);
    EXPECT(flag & ~sent, 0);
    former = well << 9 | (flag & 0x1ff);
  }
  return 1;
}

static int (*const kinds[])(void) = {short_ring,        fragmented_ring,  long_ring,  wildcards,
                                     short_collectives, long_collectives, persistent, communicators,
                                     allocated_window,  private_window,   file,       agreements};

enum { kind_count = sizeof kinds / sizeof *kinds };

static void begin_round(int thread, int round) {
  rank = rank_in(comm), size = size_of(comm);
  left = (rank + size - 1) % size, right = (rank + 1) % size;
  snprintf(path, sizeof path, "%s/%d-%d", folder, thread, round);
}

static void shrink(void) {
  MPI_Comm survivors;
  OK(MPIX_Comm_shrink(comm, &survivors));
  OK(MPI_Comm_free(&comm));
  comm = survivors;
}

struct Side {
  pthread_t thread;
  MPI_Comm comm;
  int number;
  unsigned seed;
};

static void* work_aside(void* argument) {
  enum { has_worked = 1, may_end = 2 };
  struct Side* const side = argument;
  comm = side->comm;
  for (int round = 0, flags = 0; (flags & may_end) == 0; ++round) {
    begin_round(side->number, round);
    const int well = kinds[rand_r(&side->seed) % kind_count]();
    if (!well) OK(MPIX_Comm_revoke(comm));
    flags = (well ? has_worked : 0) | (is_over ? may_end : 0);
    if (!succeeds(MPIX_Comm_agree(comm, &flags), __LINE__) || (flags & has_worked) == 0) shrink();
  }
  OK(MPI_Comm_free(&comm));
  return NULL;
}

static void start_side(struct Side* side, int number, int seed) {
  *side = (struct Side){.number = number, .seed = seed * 1000 + number};
  OK(MPIX_Comm_shrink(comm, &side->comm));
  EXPECT(pthread_create(&side->thread, NULL, work_aside, side), 0);
}

static void die_within(long microseconds) {
  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
  EXPECT(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
  const struct itimerspec when = {.it_value = {.tv_nsec = 1 + 1000 * microseconds}};
  EXPECT(timer_settime(timer, 0, &when, NULL), 0);
}

/* As in docs/examples/resilient.c. */
static void enlarge(int count, char** argv, int round, int kills, int full_size) {
  char numbers[3][16];
  snprintf(numbers[0], sizeof numbers[0], "%d", round);
  snprintf(numbers[1], sizeof numbers[1], "%d", kills);
  snprintf(numbers[2], sizeof numbers[2], "%d", full_size);
  char* arguments[] = {argv[1], numbers[1], argv[3], argv[4], numbers[0], numbers[2], NULL};
  MPI_Comm children, all = MPI_COMM_NULL;
  const int spawned = MPI_Comm_spawn(argv[0], arguments, count, MPI_INFO_NULL, 0, comm, &children, MPI_ERRCODES_IGNORE);
  if (all_say(spawned == MPI_SUCCESS, comm)) {
    const int merged = all_say(succeeds(MPI_Intercomm_merge(children, 0, &all), __LINE__), comm);
    all_say(merged, children);
    if (merged) {
      OK(MPI_Comm_free(&comm));
      comm = all;
      all = MPI_COMM_NULL;
    }
  }
  if (all != MPI_COMM_NULL) OK(MPI_Comm_free(&all));
  if (children == MPI_COMM_NULL) return;
  OK(MPIX_Comm_revoke(children));
  OK(MPI_Comm_free(&children));
}

static void meet_at_port(int accepts) {
  char port[MPI_MAX_PORT_NAME] = "";
  MPI_Comm other;
  OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
  if (rank_in(MPI_COMM_WORLD) == 0) {
    if (accepts) OK(MPI_Open_port(MPI_INFO_NULL, port));
    if (accepts) OK(MPI_Publish_name(folder, MPI_INFO_NULL, port));
    while (MPI_Lookup_name(folder, MPI_INFO_NULL, port) != MPI_SUCCESS) usleep(10000);
  }
  OK((accepts ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other));
  OK(MPI_Intercomm_merge(other, !accepts, &comm));
  all_say(1, other);
  OK(MPI_Comm_free(&other));
}

static void join(const char* mode) {
  MPI_Comm parents;
  if (strcmp(mode, "accept") == 0 || strcmp(mode, "connect") == 0) {
    meet_at_port(strcmp(mode, "accept") == 0);
    return;
  }
  OK(MPI_Comm_get_parent(&parents));
  if (parents == MPI_COMM_NULL) {
    OK(MPIX_Comm_shrink(MPI_COMM_WORLD, &comm));
    return;
  }
  OK(MPI_Comm_set_errhandler(parents, MPI_ERRORS_RETURN));
  if (MPI_Intercomm_merge(parents, 1, &comm) != MPI_SUCCESS || !all_say(1, parents)) _exit(1);
  OK(MPI_Comm_free(&parents));
}

int main(int argc, char** argv) {
  struct Side sides[side_threads];
  const int side_count = strcmp(argv[4], "threads") == 0 ? side_threads : 0;
  int level = side_count > 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
  OK(MPI_Init_thread(&argc, &argv, level, &level));
  OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
  const int respawns = strcmp(argv[4], "respawn") == 0;
  const int full_size = argc > 6 ? atoi(argv[6]) : size_of(MPI_COMM_WORLD);
  int kills = atoi(argv[2]);
  folder = argv[3];
  join(argv[4]);
  for (int side = 0; side < side_count; ++side) start_side(&sides[side], 1 + side, atoi(argv[1]));
  for (int round = argc > 5 ? atoi(argv[5]) : 0;; ++round) {
    begin_round(0, round);
    /* All draw the same. The first victim dies at work, and the second while the others recover. */
    srandom(atoi(argv[1]) * 1000 + round);
    const int kind = random() % kind_count;
    const int victims = size < 3 || kills < 1 ? 0 : size < 4 || kills < 2 ? 1 : 1 + (random() % 3 == 0);
    const int first = random() % 3 == 0 ? 0 : random() % size;
    const int second = first != 0 && random() % 2 == 0 ? 0 : (first + 1) % size;
    const long delay = random() % (100L << random() % 8),
               second_delay = random() % (20L << random() % (respawns ? 12 : 6));
    const int dies = victims > 0 && rank == first, dies_later = victims > 1 && rank == second;
    kills -= victims;

    if (dies) die_within(delay);
    int well = kinds[kind]();
    if (dies) pause();
    if (dies_later) die_within(second_delay);
    if (!well) OK(MPIX_Comm_revoke(comm));
    well = succeeds(MPIX_Comm_agree(comm, &well), __LINE__) && well;
    if (victims > 0) EXPECT(well, 0);
    if (well && (size == full_size || !respawns)) break;

    shrink();
    /* The second victim may have outlived that, and must not be drawn again. */
    while (!respawns && size_of(comm) > size - victims) shrink();
    if (respawns && size_of(comm) < full_size) enlarge(full_size - size_of(comm), argv, round + 1, kills, full_size);
    if (dies_later) pause();
  }
  is_over = 1;
  for (int side = 0; side < side_count; ++side) EXPECT(pthread_join(sides[side].thread, NULL), 0);
  if (rank == 0) printf("%d ranks are left, and %d kills\n", size, kills);
  OK(MPI_Comm_free(&comm));
  OK(MPI_Finalize());
  return 0;
}

/* The program behind `weft bench`. It is plain MPI, so another MPI can build it: mpicc -O2 benchmark.c -o benchmark
 *
 *   mpiexec -n 2 benchmark [--size BYTES]... [--depth RECEIVES]... [NAME]...
 *
 * Each line of output is NAME SIZE VALUE UNIT, the median of several rounds. */
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  ROUNDS = 5,
  CHECKED_STEPS = 2,
  WIDEST_WINDOW = 64,
  WINDOW_BYTES = 32 << 20, /* a stream's window narrows so that its buffers stay within this */
  LARGEST_TAG = 32767,     /* the least that the standard promises */
};
static const double shortest_round = 0.01; /* seconds */

static int rank, ranks;

struct Run {
  const char* name;
  int size;
  int messages; /* in each step */
  bool checked; /* whether this step writes what it sends and reads what it receives */
  unsigned step;
  char* out;
  char* in;
  MPI_Request* requests;
};

static _Noreturn void stop(const struct Run* run, const char* reason) {
  fprintf(stderr, "benchmark: rank %d: %s at size %d: %s\n", rank, run->name, run->size, reason);
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  exit(EXIT_FAILURE);
}

static char* slot(char* buffer, const struct Run* run, int index) { return buffer + (size_t)index * run->size; }

/* Data is a run of consecutive words, whose first depends on the step, the sender and the message. */
static uint64_t first_word(const struct Run* run, int sender, int message) {
  return (run->step * UINT64_C(1000003) + sender * UINT64_C(10007) + message + 1) * UINT64_C(0x9e3779b97f4a7c15);
}

static void produce(const struct Run* run, char* data, int message) {
  if (!run->checked) return;
  const size_t tail = run->size % sizeof(uint64_t), body = run->size - tail;
  uint64_t word = first_word(run, rank, message);
  for (size_t at = 0; at < body; at += sizeof word, ++word) memcpy(data + at, &word, sizeof word);
  memcpy(data + body, &word, tail);
}

static void consume(const struct Run* run, const char* data, int sender, int message) {
  if (!run->checked) return;
  const size_t tail = run->size % sizeof(uint64_t), body = run->size - tail;
  uint64_t word = first_word(run, sender, message), found, difference = 0;
  for (size_t at = 0; at < body; at += sizeof word, ++word) {
    memcpy(&found, data + at, sizeof found);
    difference |= found ^ word;
  }
  if (difference != 0 || memcmp(data + body, &word, tail) != 0) stop(run, "wrong data arrived");
}

static void ping_pong(struct Run* run) {
  for (int sender = 0; sender < 2 && rank < 2; ++sender) {
    if (rank == sender) {
      produce(run, run->out, 0);
      MPI_Send(run->out, run->size, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD);
    } else {
      MPI_Recv(run->in, run->size, MPI_BYTE, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      consume(run, run->in, sender, 0);
    }
  }
}

static void stream(struct Run* run) {
  if (rank == 0) {
    for (int i = 0; i < run->messages; ++i) {
      produce(run, slot(run->out, run, i), i);
      MPI_Isend(slot(run->out, run, i), run->size, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &run->requests[i]);
    }
    MPI_Waitall(run->messages, run->requests, MPI_STATUSES_IGNORE);
    MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  } else if (rank == 1) {
    for (int i = 0; i < run->messages; ++i) {
      MPI_Irecv(slot(run->in, run, i), run->size, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &run->requests[i]);
    }
    MPI_Waitall(run->messages, run->requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < run->messages; ++i) consume(run, slot(run->in, run, i), 0, i);
    MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
  }
}

/* Touches its data in timed steps too, as a solver does: the caches' share of the cost is then counted. */
static void halo(struct Run* run) {
  const int neighbour[2] = {(rank + ranks - 1) % ranks, (rank + 1) % ranks};
  run->checked = true;
  for (int side = 0; side < 2; ++side) {
    MPI_Irecv(slot(run->in, run, side), run->size, MPI_BYTE, neighbour[side], 1 - side, MPI_COMM_WORLD,
              &run->requests[side]);
  }
  for (int side = 0; side < 2; ++side) {
    produce(run, slot(run->out, run, side), side);
    MPI_Isend(slot(run->out, run, side), run->size, MPI_BYTE, neighbour[side], side, MPI_COMM_WORLD,
              &run->requests[2 + side]);
  }
  MPI_Waitall(4, run->requests, MPI_STATUSES_IGNORE);
  for (int side = 0; side < 2; ++side) consume(run, slot(run->in, run, side), neighbour[side], 1 - side);
}

/* The size is the number of posted receives. Their messages come last first: the worst order for a list. */
static void matching(struct Run* run) {
  int* const received = (int*)run->in;
  if (rank == 0) {
    MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = run->size - 1; i >= 0; --i) {
      const int value = i % LARGEST_TAG + (int)run->step;
      MPI_Send(&value, 1, MPI_INT, 1, i % LARGEST_TAG, MPI_COMM_WORLD);
    }
  } else if (rank == 1) {
    for (int i = 0; i < run->size; ++i) {
      MPI_Irecv(&received[i], 1, MPI_INT, 0, i % LARGEST_TAG, MPI_COMM_WORLD, &run->requests[i]);
    }
    MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    MPI_Waitall(run->size, run->requests, MPI_STATUSES_IGNORE);
    for (int i = 0; run->checked && i < run->size; ++i) {
      if (received[i] != i % LARGEST_TAG + (int)run->step) stop(run, "a message met the wrong receive");
    }
  }
}

static void barrier(struct Run* run) {
  (void)run;
  MPI_Barrier(MPI_COMM_WORLD);
}

/* The root moves on at each step, so that it cannot run ahead of the others. */
static int root_of(const struct Run* run) { return (int)(run->step % ranks); }

static void bcast(struct Run* run) {
  const int root = root_of(run);
  if (rank == root) produce(run, run->in, 0);
  MPI_Bcast(run->in, run->size, MPI_BYTE, root, MPI_COMM_WORLD);
  consume(run, run->in, root, 0);
}

/* Reductions take whole numbers, whose sum is exact in any order. The size is rounded up to whole doubles. */
static int doubles(const struct Run* run) { return (int)((run->size + sizeof(double) - 1) / sizeof(double)); }

static double* terms(const struct Run* run) {
  double* const values = (double*)run->out;
  for (size_t i = 0; run->checked && i < (size_t)doubles(run) * run->messages; ++i)
    values[i] = (double)run->step + (double)i + rank;
  return values;
}

/* Of the given block of the terms of the first `operands` ranks. */
static void check_sums(const struct Run* run, int operands, int block) {
  const double first = (double)run->step + (double)block * doubles(run) + (operands - 1) / 2.0;
  for (int i = 0; run->checked && i < doubles(run); ++i) {
    if (((double*)run->in)[i] != operands * (first + i)) stop(run, "the sum is wrong");
  }
}

static void reduce(struct Run* run) {
  MPI_Reduce(terms(run), run->in, doubles(run), MPI_DOUBLE, MPI_SUM, root_of(run), MPI_COMM_WORLD);
  if (rank == root_of(run)) check_sums(run, ranks, 0);
}

static void allreduce(struct Run* run) {
  MPI_Allreduce(terms(run), run->in, doubles(run), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  check_sums(run, ranks, 0);
}

static void iallreduce(struct Run* run) {
  MPI_Iallreduce(terms(run), run->in, doubles(run), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, run->requests);
  MPI_Wait(run->requests, MPI_STATUS_IGNORE);
  check_sums(run, ranks, 0);
}

static void reduce_scatter(struct Run* run) {
  MPI_Reduce_scatter_block(terms(run), run->in, doubles(run), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  check_sums(run, ranks, rank);
}

static void scan(struct Run* run) {
  MPI_Scan(terms(run), run->in, doubles(run), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  check_sums(run, rank + 1, 0);
}

static void gather(struct Run* run) {
  produce(run, run->out, 0);
  MPI_Gather(run->out, run->size, MPI_BYTE, run->in, run->size, MPI_BYTE, root_of(run), MPI_COMM_WORLD);
  for (int peer = 0; rank == root_of(run) && peer < ranks; ++peer) consume(run, slot(run->in, run, peer), peer, 0);
}

static void scatter(struct Run* run) {
  for (int peer = 0; rank == root_of(run) && peer < ranks; ++peer) produce(run, slot(run->out, run, peer), peer);
  MPI_Scatter(run->out, run->size, MPI_BYTE, run->in, run->size, MPI_BYTE, root_of(run), MPI_COMM_WORLD);
  consume(run, run->in, root_of(run), rank);
}

static void allgather(struct Run* run) {
  produce(run, run->out, 0);
  MPI_Allgather(run->out, run->size, MPI_BYTE, run->in, run->size, MPI_BYTE, MPI_COMM_WORLD);
  for (int peer = 0; peer < ranks; ++peer) consume(run, slot(run->in, run, peer), peer, 0);
}

static void alltoall(struct Run* run) {
  for (int peer = 0; peer < ranks; ++peer) produce(run, slot(run->out, run, peer), peer);
  MPI_Alltoall(run->out, run->size, MPI_BYTE, run->in, run->size, MPI_BYTE, MPI_COMM_WORLD);
  for (int peer = 0; peer < ranks; ++peer) consume(run, slot(run->in, run, peer), peer, rank);
}

/* What the time of a step is reported as. */
enum Figure { STEP_TIME, ONE_WAY_TIME, TIME_PER_MESSAGE, MESSAGE_RATE, BANDWIDTH };

static const struct Benchmark {
  const char* name;
  void (*step)(struct Run*);
  enum Figure figure;
  int smallest, largest, factor; /* the default sweep; a factor of 0 means that there is no size */
  bool block_for_each;           /* the size is that of one rank's block */
} benchmarks[] = {
    {"latency", ping_pong, ONE_WAY_TIME, 1, 4 << 20, 4},
    {"rate", stream, MESSAGE_RATE, 8, 4 << 10, 8},
    {"bandwidth", stream, BANDWIDTH, 4 << 10, 16 << 20, 4},
    {"halo", halo, STEP_TIME, 8, 2 << 20, 8},
    {"matching", matching, TIME_PER_MESSAGE, 1, 4096, 16},
    {"barrier", barrier, STEP_TIME, 0, 0, 0},
    {"bcast", bcast, STEP_TIME, 8, 2 << 20, 8},
    {"reduce", reduce, STEP_TIME, 8, 2 << 20, 8},
    {"allreduce", allreduce, STEP_TIME, 8, 2 << 20, 8},
    {"iallreduce", iallreduce, STEP_TIME, 8, 2 << 20, 8},
    {"reduce_scatter", reduce_scatter, STEP_TIME, 8, 256 << 10, 8, true},
    {"scan", scan, STEP_TIME, 8, 2 << 20, 8},
    {"gather", gather, STEP_TIME, 8, 256 << 10, 8, true},
    {"scatter", scatter, STEP_TIME, 8, 256 << 10, 8, true},
    {"allgather", allgather, STEP_TIME, 8, 256 << 10, 8, true},
    {"alltoall", alltoall, STEP_TIME, 8, 256 << 10, 8, true},
};
enum { BENCHMARKS = sizeof benchmarks / sizeof *benchmarks };

/* Written once, because untouched pages all share one page of zeros, which would flatter every copy. */
static void* allocate(const struct Run* run, size_t bytes) {
  void* const memory = malloc(bytes + sizeof(double));
  if (memory == NULL) stop(run, "out of memory");
  return memset(memory, 0x40, bytes + sizeof(double));
}

static struct Run prepare(const struct Benchmark* benchmark, int size) {
  struct Run run = {.name = benchmark->name, .size = size, .messages = 1};
  if (benchmark->step == stream) {
    run.messages = WIDEST_WINDOW;
    while (run.messages > 1 && (int64_t)run.messages * size > WINDOW_BYTES) run.messages /= 2;
  }
  if (benchmark->step == halo) run.messages = 2;
  if (benchmark->block_for_each) run.messages = ranks;
  if (benchmark->step == matching) run.messages = size;
  const size_t bytes =
      (size_t)run.messages * (benchmark->step == matching ? sizeof(int) : doubles(&run) * sizeof(double));
  run.out = allocate(&run, bytes);
  run.in = allocate(&run, bytes);
  run.requests = allocate(&run, 2 * sizeof(MPI_Request) * run.messages);
  return run;
}

/* The seconds that the slowest rank took, known to all. */
static double time_steps(const struct Benchmark* benchmark, struct Run* run, long steps, bool checked) {
  run->checked = checked;
  MPI_Barrier(MPI_COMM_WORLD);
  double seconds = -MPI_Wtime();
  for (long i = 0; i < steps; ++i, ++run->step) benchmark->step(run);
  seconds += MPI_Wtime();
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

static void report(const struct Run* run, enum Figure figure, double seconds) {
  printf("%s %d ", run->name, run->size);
  switch (figure) {
    case STEP_TIME: printf("%.2f ns\n", seconds * 1e9); break;
    case ONE_WAY_TIME: printf("%.2f ns\n", seconds * 1e9 / 2); break;
    case TIME_PER_MESSAGE: printf("%.2f ns/message\n", seconds * 1e9 / run->messages); break;
    case MESSAGE_RATE: printf("%.0f messages/s\n", run->messages / seconds); break;
    case BANDWIDTH: printf("%.2f MB/s\n", (double)run->messages * run->size / seconds / 1e6); break;
  }
  fflush(stdout);
}

static int ascending(const void* left, const void* right) {
  return (*(const double*)left > *(const double*)right) - (*(const double*)left < *(const double*)right);
}

static void measure(const struct Benchmark* benchmark, int size) {
  struct Run run = prepare(benchmark, size);
  time_steps(benchmark, &run, CHECKED_STEPS, true);
  long steps = 1;
  while (time_steps(benchmark, &run, steps, false) < shortest_round) steps *= 2;
  double seconds[ROUNDS];
  for (int round = 0; round < ROUNDS; ++round)
    seconds[round] = time_steps(benchmark, &run, steps, false) / (double)steps;
  time_steps(benchmark, &run, CHECKED_STEPS, true);
  qsort(seconds, ROUNDS, sizeof *seconds, ascending);
  if (rank == 0) report(&run, benchmark->figure, seconds[ROUNDS / 2]);
  free(run.out);
  free(run.in);
  free(run.requests);
}

static void sweep(const struct Benchmark* benchmark, char** arguments) {
  if (benchmark->factor == 0) {
    measure(benchmark, 0);
    return;
  }
  bool chosen = false;
  for (; *arguments != NULL; ++arguments) {
    if (strcmp(*arguments, benchmark->step == matching ? "--depth" : "--size") != 0) continue;
    measure(benchmark, atoi(arguments[1]));
    chosen = true;
  }
  for (int size = benchmark->smallest; !chosen && size <= benchmark->largest; size *= benchmark->factor)
    measure(benchmark, size);
}

static bool is_number(const char* text, long least) {
  char* end = NULL;
  const long value = text != NULL ? strtol(text, &end, 10) : -1;
  return value >= least && value <= 1 << 30 && end != text && *end == '\0';
}

/* Marks the benchmarks that the arguments name. Returns the first argument that makes no sense, or null. */
static const char* choose(char** arguments, bool chosen[BENCHMARKS]) {
  for (; *arguments != NULL; ++arguments) {
    const bool depth = strcmp(*arguments, "--depth") == 0;
    if ((depth || strcmp(*arguments, "--size") == 0) && is_number(arguments[1], depth ? 1 : 0)) {
      ++arguments;
      continue;
    }
    int index = 0;
    while (index < BENCHMARKS && strcmp(*arguments, benchmarks[index].name) != 0) ++index;
    if (index == BENCHMARKS) return *arguments;
    chosen[index] = true;
  }
  return NULL;
}

static int run_chosen(char** arguments) {
  bool chosen[BENCHMARKS] = {false};
  const char* const wrong = choose(arguments, chosen);
  if (wrong != NULL && rank == 0) {
    fprintf(stderr, "benchmark: \"%s\" is not one of", wrong);
    for (int i = 0; i < BENCHMARKS; ++i) fprintf(stderr, " %s,", benchmarks[i].name);
    fprintf(stderr, " --size BYTES or --depth RECEIVES\n");
  }
  if (ranks < 2)
    fprintf(stderr, "benchmark: it takes at least 2 ranks. Start it with the mpiexec of the MPI that built it\n");
  if (wrong != NULL || ranks < 2) return EXIT_FAILURE;
  const bool all = memchr(chosen, true, sizeof chosen) == NULL;
  for (int i = 0; i < BENCHMARKS; ++i) {
    if (all || chosen[i]) sweep(&benchmarks[i], arguments);
  }
  return EXIT_SUCCESS;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  /* `weft bench startup` times a whole job that does nothing but meet. */
  const int status = argc == 2 && strcmp(argv[1], "--nothing") == 0 ? EXIT_SUCCESS : run_chosen(argv + 1);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return status;
}

// The MPI program that the launcher's tests run. Its first argument names what it does.
#define _GNU_SOURCE
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int rank, size;
static const char* argument;

static void wait_for_ever(void) { MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, 99, MPI_COMM_WORLD, MPI_STATUS_IGNORE); }

// Returns only in the last rank, once all have come this far.
static void others_wait(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank != size - 1) wait_for_ever();
}

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

static void nothing(void) {}

static void hello(void) {
  int sum = 0;
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  printf("rank %d of %d, sum %d\n", rank, size, sum);
}

static void attributes(void) {
  int *application, *universe, found;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &application, &found);
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &universe, &found);
  printf("rank %d, application %d, universe %d\n", rank, *application, *universe);
}

static void hang(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  printf("%d\n", getpid());
  wait_for_ever();
}

static void abort_with(void) {
  printf("line from %d\n", rank);
  others_wait();
  printf("unfinished");
  MPI_Abort(MPI_COMM_WORLD, atoi(argument));
}

static void abort_everywhere(void) {
  if (rank == 0) puts("usage");
  MPI_Abort(MPI_COMM_WORLD, 4);
}

static void crash(void) {
  others_wait();
  puts("last words");
  raise(SIGSEGV);
}

static void exit_with(void) {
  others_wait();
  exit(atoi(argument));
}

static void fail_before_others_end(void) {
  MPI_Finalize();
  if (rank == 1) exit(5);
  usleep(1500000);
  puts("results");
  exit(0);
}

static void exit_leaving_a_child(void) {
  others_wait();
  if (fork() == 0) pause();
  _exit(0);
}

static void fork_and_exit(void) {
  if (fork() == 0) exit(0);
  wait(NULL);
  hello();
}

static void run_command(void) {
  if (system(argument) != 0) MPI_Abort(MPI_COMM_WORLD, 1);
}

static void run_command_after_finalize(void) {
  MPI_Finalize();
  exit(system(argument) != 0);
}

static void prompt(void) {
  int number = 0;
  if (rank == 0) {
    printf("number? ");
    if (scanf("%d", &number) != 1) MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Bcast(&number, 1, MPI_INT, 0, MPI_COMM_WORLD);
  printf("rank %d got %d\n", rank, number);
}

static void large_messages(void) {
  enum { count = 1 << 21 };
  static int sent[count], received[count];
  const int left = (rank + size - 1) % size;
  for (int i = 0; i < count; ++i) sent[i] = i ^ rank;
  MPI_Sendrecv(sent, count, MPI_INT, (rank + 1) % size, 0, received, count, MPI_INT, left, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  int wrong = 0;
  for (int i = 0; i < count; ++i) wrong += received[i] != (i ^ left);
  printf("%d wrong\n", wrong);
}

// Rank 0 sleeps for `argument` seconds. The others print the CPU time that they spend waiting for it.
static void idle(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = cpu_seconds();
  if (rank == 0) sleep(atoi(argument));
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank != 0) printf("%f\n", cpu_seconds() - start);
}

// A token goes round 100 times, and each rank polls for it. They print the CPU time that this takes.
static void poll_for_token(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = cpu_seconds();
  const int left = (rank + size - 1) % size, probing = strcmp(argument, "probe") == 0;
  for (int lap = 0; lap < 100; ++lap) {
    if (rank == 0) MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    for (int found = 0; probing && !found;) MPI_Iprobe(left, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_BYTE, left, 0, MPI_COMM_WORLD, &request);
    for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (rank != 0) MPI_Send(NULL, 0, MPI_BYTE, (rank + 1) % size, 0, MPI_COMM_WORLD);
  }
  printf("%f\n", cpu_seconds() - start);
}

static void print_file(const char* path) {
  FILE* file = fopen(path, "r");
  for (int letter; (letter = getc(file)) != EOF;) putchar(letter);
  fclose(file);
}

static void print_maps(void) { print_file("/proc/self/maps"); }

// With an argument, that address is taken first.
static void hardware(void) {
  void* address = argument ? (void*)strtoul(argument, NULL, 16) : NULL;
  if (address && mmap(address, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) abort();
  MPI_Comm sharing;
  MPI_Info info;
  MPI_Info_create(&info);
  MPI_Info_set(info, "mpi_hw_resource_type", "hwloc://PU");
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_GUIDED, 0, info, &sharing);
  int sharers = 0;
  if (sharing != MPI_COMM_NULL) MPI_Comm_size(sharing, &sharers);
  printf("%d on this CPU\n", sharers);
  print_maps();
}

static const struct {
  const char* name;
  void (*run)(void);
} actions[] = {
#define ACTION(function) {#function, function}
    ACTION(nothing),
    ACTION(hello),
    ACTION(attributes),
    ACTION(hang),
    ACTION(abort_with),
    ACTION(abort_everywhere),
    ACTION(crash),
    ACTION(exit_with),
    ACTION(fail_before_others_end),
    ACTION(exit_leaving_a_child),
    ACTION(fork_and_exit),
    ACTION(run_command),
    ACTION(run_command_after_finalize),
    ACTION(prompt),
    ACTION(large_messages),
    ACTION(idle),
    ACTION(poll_for_token),
    ACTION(print_maps),
    ACTION(hardware),
};

// The last session stays open if `argument` is given.
static int open_sessions(void) {
  MPI_Session session;
  for (int round = 0; round < 50; ++round) {
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_finalize(&session);
  }
  if (argument) MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  return 0;
}

static void print_environment(void) {
  MPI_Info info;
  MPI_Info_create_env(0, NULL, &info);
  char processes[16] = "unknown";
  int length = sizeof processes, found, keys;
  MPI_Info_get_string(info, "maxprocs", &length, processes, &found);
  MPI_Info_get_nkeys(info, &keys);
  printf("%s processes, %d keys\n", processes, keys);
  MPI_Info_free(&info);
}

static int environment_at_each_stage(void) {
  print_environment();
  MPI_Init(NULL, NULL);
  print_environment();
  MPI_Finalize();
  print_environment();
  return 0;
}

int main(int count, char** arguments) {
  if (count < 2) return 2;
  argument = arguments[2];
  if (strcmp(arguments[1], "open_sessions") == 0) return open_sessions();
  if (strcmp(arguments[1], "environment_at_each_stage") == 0) return environment_at_each_stage();
  // The test ends it, however late.
  if (strcmp(arguments[1], "hang") == 0) setenv("WEFT_DETECT_DEADLOCK", "false", 1);
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (size_t i = 0; i < sizeof actions / sizeof *actions; ++i) {
    if (strcmp(arguments[1], actions[i].name) != 0) continue;
    actions[i].run();
    return MPI_Finalize();
  }
  return 2;
}

/* Programs that hang, and programs that only seem to. Usage: hangs CASE [GATE].
   Those that go on do so once the file GATE exists. Lines that the tests look for have a mark at their end. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank;
static int size;
static char** arguments;
static char large[2 << 20];

static int is_open(void) { return access(arguments[2], F_OK) == 0; }

static void await_gate(void) {
  while (!is_open()) usleep(20000);
}

static void receive(int from, int tag) {
  MPI_Recv(large, 4, MPI_CHAR, from, tag, WORLD, MPI_STATUS_IGNORE); /* @receive */
}

static void send(int to, int tag) { MPI_Send("abc", 4, MPI_CHAR, to, tag, WORLD); }

static pthread_t start_thread(void* (*body)(void*)) {
  pthread_t thread;
  pthread_create(&thread, NULL, body, NULL);
  return thread;
}

static void ring(void) {
  for (int round = 0; round < 20; ++round) {
    send((rank + size - 1) % size, 1);
    receive((rank + 1) % size, 1);
  }
  receive((rank + 1) % size, 7); /* @ring */
}

static void wrong_tag(void) {
  if (rank == 0) receive(1, 7);
  if (rank == 1) send(0, 8);
}

static void wrong_communicator(void) {
  MPI_Comm other;
  MPI_Comm_split(WORLD, 0, -rank, &other);
  MPI_Comm_set_name(other, "mirror");
  if (rank == 0) MPI_Probe(size - 2, 7, other, MPI_STATUS_IGNORE);
  if (rank == 1) send(0, 7);
}

static void wrong_destination(void) {
  if (rank == 0) receive(1, 7);
  if (rank == 1) send(2, 7);
}

static void large_sends(void) { MPI_Send(large, sizeof large, MPI_CHAR, 1 - rank, 3, WORLD); /* @large */ }

static void alternatives(void) {
  MPI_Request requests[3] = {MPI_REQUEST_NULL};
  int index;
  MPI_Irecv(large, 4, MPI_CHAR, MPI_ANY_SOURCE, 1, WORLD, &requests[1]);
  MPI_Issend(large + 4, 4, MPI_CHAR, 1 - rank, 2, WORLD, &requests[2]);
  MPI_Waitany(3, requests, &index, MPI_STATUS_IGNORE);
}

static void warm_collective(void) {
  for (int round = 0; round <= 100; ++round) {
    int sum;
    if (round == 100 && rank == 1) receive(2, 7);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
  }
}

static void locked_window(void) {
  MPI_Win window;
  int* base;
  MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, WORLD, &base, &window);
  if (rank == 1) receive(0, 1);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
  MPI_Put(&rank, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
  MPI_Win_flush(0, window);
  send(1, 1);
  receive(1, 7);
}

static void* receive_in_thread(void* unused) {
  receive(1 - rank, 9);
  return unused;
}

static void threads_all_wait(void) {
  start_thread(receive_in_thread);
  ring();
}

static void* rest(void* unused) {
  pause();
  return unused;
}

static void resting_pool(void) {
  start_thread(rest);
  alarm(600);
  ring();
}

static void one_sleeps(void) {
  if (rank == 0) await_gate();
  if (rank > 0) receive(rank - 1, 7);
  if (rank + 1 < size) send(rank + 1, 7);
}

static void two_of_three(void) {
  if (rank < 2) receive(1 - rank, 7);
  await_gate();
  MPI_Abort(WORLD, 42);
}

static void* send_at_gate(void* unused) {
  await_gate();
  send(1, 7);
  return unused;
}

static void threads_one_outside(void) {
  if (rank == 0) pthread_detach(start_thread(send_at_gate));
  receive(1 - rank, 7);
  if (rank == 1) send(0, 7);
}

static void polling(void) {
  MPI_Request request;
  int done = 0;
  if (rank == 1) receive(0, 7);
  MPI_Irecv(large, 4, MPI_CHAR, 1 - rank, 8, WORLD, &request);
  for (; rank == 0 && !is_open(); usleep(200)) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  if (rank == 0) send(1, 7);
  send(1 - rank, 8);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* NOLINTBEGIN(bugprone-signal-handler): programs do end themselves so */
static void on_alarm(int number) {
  (void)number;
  if (is_open()) MPI_Abort(WORLD, 42);
  alarm(1);
}
/* NOLINTEND(bugprone-signal-handler) */

static void watchdog(void) {
  signal(SIGALRM, on_alarm);
  if (rank == 0) alarm(1);
  ring();
}

static MPI_Request generalized_request;

static void* complete_at_gate(void* unused) {
  await_gate();
  MPI_Grequest_complete(generalized_request);
  return unused;
}

static int query(void* state, MPI_Status* status) { return state == status; }
static int release(void* state) { return state != NULL; }
static int cancel(void* state, int complete) { return state != NULL && complete; }

static void generalized(void) {
  if (rank != 0) return;
  MPI_Grequest_start(query, release, cancel, NULL, &generalized_request);
  MPI_Request request = generalized_request;
  pthread_detach(start_thread(complete_at_gate));
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void spawned(void) {
  MPI_Comm other;
  MPI_Comm_get_parent(&other);
  if (other == MPI_COMM_NULL) {
    MPI_Comm_spawn(arguments[0], arguments + 1, 1, MPI_INFO_NULL, 0, WORLD, &other, MPI_ERRCODES_IGNORE);
  } else {
    await_gate();
  }
  MPI_Barrier(other);
  MPI_Comm_disconnect(&other);
}

/* The child keeps nothing of its parents but a group, and waits for them to make a communicator of it. */
static void regrouped(void) {
  MPI_Comm other;
  MPI_Comm both;
  MPI_Group group;
  MPI_Comm_get_parent(&other);
  const int is_child = other != MPI_COMM_NULL;
  if (!is_child) MPI_Comm_spawn(arguments[0], arguments + 1, 1, MPI_INFO_NULL, 0, WORLD, &other, MPI_ERRCODES_IGNORE);
  MPI_Intercomm_merge(other, is_child, &both);
  MPI_Comm_group(both, &group);
  MPI_Comm_disconnect(&both);
  MPI_Comm_disconnect(&other);
  if (!is_child) await_gate();
  MPI_Comm_create_from_group(group, "again", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &both);
  MPI_Comm_disconnect(&both);
}

static void accepting(void) {
  char port[MPI_MAX_PORT_NAME] = "";
  MPI_Comm other;
  if (rank == 0) MPI_Open_port(MPI_INFO_NULL, port);
  MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &other);
}

/* Both wait, while the answer is wherever the test has stopped it. */
static void late_reply(void) {
  MPI_Sendrecv_replace(large, 4, MPI_CHAR, 1 - rank, 1, 1 - rank, 1, WORLD, MPI_STATUS_IGNORE);
  if (rank == 0) await_gate();
  if (rank == 0) send(1, 7);
  receive(1 - rank, 7);
  if (rank == 1) send(0, 7);
}

static void late_deadlock(void) {
  if (rank == 0) await_gate();
  ring();
}

/* Rank 0 has long stopped asking what has become of its broadcast when rank 1's is refused. The error frees it. */
static void refused_collective(void) {
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Barrier(WORLD);
  if (rank == 1) usleep(3400000);
  if (MPI_Bcast(large, rank == 1 ? -1 : 1, MPI_CHAR, 1, WORLD) == MPI_SUCCESS) MPI_Abort(WORLD, 3);
  rank == 0 ? send(1, 7) : receive(0, 7);
}

/* Only more credit lets these sends end. */
static void threads_flood(void) {
  start_thread(rest);
  for (int round = 0; round < 200; ++round) MPI_Send(large, 32 << 10, MPI_CHAR, 1 - rank, 0, WORLD);
  for (int round = 0; round < 200; ++round) MPI_Recv(large, 32 << 10, MPI_CHAR, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}

/* Each rank's argument is its steps: sN a synchronous send to N, rN a receive, and xN both at once. */
static void script(void) {
  for (char* step = strtok(arguments[3 + rank], ","); step != NULL; step = strtok(NULL, ",")) {
    const int peer = atoi(step + 1);
    MPI_Request request = MPI_REQUEST_NULL;
    if (*step == 's') MPI_Ssend(large + 4, 4, MPI_CHAR, peer, 7, WORLD);
    if (*step == 'x') MPI_Issend(large + 4, 4, MPI_CHAR, peer, 7, WORLD, &request);
    if (*step == 'r' || *step == 'x') receive(peer, 7);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

#define CASE(name) {#name, name}

static const struct {
  const char* name;
  void (*run)(void);
} cases[] = {CASE(ring),
             CASE(wrong_tag),
             CASE(wrong_communicator),
             CASE(wrong_destination),
             CASE(large_sends),
             CASE(alternatives),
             CASE(warm_collective),
             CASE(locked_window),
             CASE(threads_all_wait),
             CASE(resting_pool),
             CASE(one_sleeps),
             CASE(two_of_three),
             CASE(threads_one_outside),
             CASE(polling),
             CASE(watchdog),
             CASE(generalized),
             CASE(spawned),
             CASE(regrouped),
             CASE(accepting),
             CASE(late_reply),
             CASE(late_deadlock),
             CASE(refused_collective),
             CASE(threads_flood),
             CASE(script)};

int main(int count, char** words) {
  int level = strncmp(words[1], "threads", 7) == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED;
  MPI_Init_thread(&count, &words, level, &level);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  arguments = words;
  for (size_t index = 0; index < sizeof cases / sizeof *cases; ++index) {
    if (strcmp(words[1], cases[index].name) == 0) cases[index].run();
  }
  MPI_Finalize(); /* @finalize */
  return 0;
}

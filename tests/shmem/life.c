/* Starts and ends OpenSHMEM, or misuses it, in the way that the argument names. PE 0 prints "well" if it gets through.
 */
#define _GNU_SOURCE
#include <assert.h>
#include <mpi.h>
#include <pthread.h>
#include <shmem.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const char* way;
static long counter;
static char vast[400 << 20];

static int is(const char* name) { return strcmp(way, name) == 0; }

static void count_pes(void) {
  counter = 0;
  shmem_barrier_all();
  shmem_atomic_inc(&counter, 0);
  shmem_sync(SHMEM_TEAM_WORLD);
  shmem_barrier_all();
  assert(shmem_g(&counter, 0) == shmem_n_pes());
  shmem_barrier_all();
}

static int prepared, is_child;
static void prepare(void) { prepared = 1; }
static void become_child(void) { is_child = 1; }

static void fork_and_change(void) {
  int line[2], status = -1;
  assert(pipe(line) == 0);
  counter = 1;
  const pid_t child = fork();
  if (child == 0) {
    char go;
    assert(read(line[0], &go, 1) == 1);
    const int had_a_copy = counter == 1 && prepared && is_child && vast[300 << 20] == 7;
    counter = 3;
    exit(had_a_copy ? 0 : 1);
  }
  counter = 2;
  assert(write(line[1], "", 1) == 1 && waitpid(child, &status, 0) == child && status == 0 && counter == 2);
  assert(!is_child);
}

static void* rest(void* unused) {
  pause();
  return unused;
}

static void start_deaf_thread(void) {
  sigset_t all, before;
  pthread_t thread;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  assert(pthread_create(&thread, NULL, rest, NULL) == 0);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void misuse(void) {
  long on_stack = 0;
  shmem_ctx_t context;
  shmem_ctx_create(0, &context);
  shmem_ctx_destroy(context);
  if (is("stack")) shmem_p(&on_stack, 1, 0);
  if (is("pe")) shmem_atomic_inc(&counter, 2);
  if (is("range")) shmem_putmem(&counter, vast, (size_t)1 << 40, 0);
  if (is("alignment")) shmem_atomic_inc((long*)(vast + 4), 0);
  if (is("context")) shmem_p(context, &counter, 1, 0);
  if (is("team")) shmem_team_sync(SHMEM_TEAM_INVALID);
  if (is("free")) shmem_free(&counter);
  if (is("comparison")) shmem_wait_until(&counter, 17, 0);
  if (is("set")) shmem_barrier(0, 1, 2, &counter);
  if (is("lock")) shmem_clear_lock(&counter);
}

int main(int argc, char** argv) {
  way = argv[1];
  vast[300 << 20] = 7;
  pthread_atfork(prepare, NULL, become_child);
  if (is("early")) shmem_barrier_all();
  MPI_Request pending = MPI_REQUEST_NULL;
  if (is("pending")) {
    MPI_Init(&argc, &argv);
    MPI_Irecv(vast, 1, MPI_CHAR, 0, 0, MPI_COMM_SELF, &pending);
  }
  if (is("thread")) start_deaf_thread();
  is("start_pes") ? start_pes(0) : shmem_init();
  const int me = shmem_my_pe();
  assert(shmem_g(&vast[300 << 20], 1 - me) == 7);
  assert((shmem_ptr(&counter, 1 - me) == NULL) == (is("pending") || is("thread")));
  if (is("exit") && me == 1) shmem_global_exit(atoi(argv[2]));
  if (is("exit")) shmem_wait_until(&counter, SHMEM_CMP_NE, 0);
  if (is("failure") && me == 1) return 3;
  if (is("fork")) fork_and_change();
  if (is("mpi")) MPI_Init(&argc, &argv);
  if (is("pending")) {
    MPI_Send("x", 1, MPI_CHAR, 0, 0, MPI_COMM_SELF);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    assert(vast[0] == 'x');
    MPI_Finalize();
  }
  if (me == 0) misuse();
  count_pes();
  if (is("again")) {
    shmem_finalize();
    shmem_init();
    count_pes();
  }
  if (!is("start_pes")) shmem_finalize();
  if (is("mpi")) {
    MPI_Allreduce(MPI_IN_PLACE, &counter, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    assert(counter == 2);
    MPI_Finalize();
  }
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  assert(usage.ru_maxrss < 100 << 10);
  if (me == 0) puts("well");
  return 0;
}

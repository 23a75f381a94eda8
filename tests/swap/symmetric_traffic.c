/* Checked puts, signals, atomics and locks of OpenSHMEM, until the file that the argument names exists. */
#include <assert.h>
#include <shmem.h>
#include <stdio.h>
#include <unistd.h>

enum { most = 20000, additions = 50 };

static long values[most], counter, locked_counter, lock;
static uint64_t arrived;
static int wants_end, ends;

int main(int argc, char** argv) {
  shmem_init();
  const int me = shmem_my_pe(), pes = shmem_n_pes();
  long* received = shmem_malloc(sizeof values);
  if (me == 0) puts("ready");
  long round = 0;
  while (!ends) {
    const size_t count = most >> ++round % 15;
    for (size_t index = 0; index < count; ++index) values[index] = round + (long)index;
    shmem_put_signal_nbi(received, values, count, &arrived, 1, SHMEM_SIGNAL_ADD, (me + 1) % pes);
    for (int index = 0; index < additions; ++index) shmem_atomic_inc(&counter, index % pes);
    assert(shmem_signal_wait_until(&arrived, SHMEM_CMP_GE, round) == (uint64_t)round);
    for (size_t index = 0; index < count; ++index) assert(received[index] == values[index]);
    shmem_set_lock(&lock);
    shmem_p(&locked_counter, shmem_g(&locked_counter, 0) + 1, 0);
    shmem_clear_lock(&lock);
    shmem_barrier_all();
    assert(counter == round * pes * ((additions + pes - 1 - me) / pes));
    assert(locked_counter == (me == 0 ? round * pes : 0));
    wants_end = argc < 2 || access(argv[1], F_OK) == 0;
    shmem_max_reduce(SHMEM_TEAM_WORLD, &ends, &wants_end, 1);
  }
  if (me == 0) printf("rounds %ld\n", round);
  shmem_finalize();
  return 0;
}

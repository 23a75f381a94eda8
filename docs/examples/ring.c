/* OpenSHMEM: each PE puts its number into a variable of the next. */
#include <shmem.h>
#include <stdio.h>

static int from_previous;

int main(void) {
  shmem_init();
  const int me = shmem_my_pe();
  shmem_p(&from_previous, me, (me + 1) % shmem_n_pes());
  shmem_barrier_all();
  printf("PE %d got %d\n", me, from_previous);
  shmem_finalize();
  return 0;
}

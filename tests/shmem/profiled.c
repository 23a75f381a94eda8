/* Counts its own puts of longs, which must not catch those of another type. It is also C89 and C++. */
#include <mpp/shmemx.h>
#include <pshmem.h>
#include <stdio.h>

static int puts_seen;

void shmem_long_p(long* dest, long value, int pe) {
  ++puts_seen;
  pshmem_long_p(dest, value, pe);
}

int main(void) {
  static long first;
  static int64_t second;
  shmem_init();
  shmem_long_p(&first, 3, 0);
  shmem_int64_p(&second, 4, 0);
  shmem_barrier_all();
  if (shmem_my_pe() == 0) printf("%d %ld %ld\n", puts_seen, first, (long)second);
  shmem_finalize();
  return 0;
}

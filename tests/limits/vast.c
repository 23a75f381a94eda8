// One rank of a job whose others do not exist. It does what needs none of them, and prints what that has cost.
#define _GNU_SOURCE
#include <mpi.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e6 + now.tv_nsec * 1e-3;
}

static long peak_kibibytes(void) {
  FILE* status = fopen("/proc/self/status", "r");
  long peak = -1;
  for (char line[256]; fgets(line, sizeof line, status);) sscanf(line, "VmHWM: %ld", &peak);
  fclose(status);
  return peak;
}

// Gives the place of the last rank among the odd ranks followed by the even ones but rank 0.
static int combine_groups(int size) {
  MPI_Group world, odd, even, workers, both, wanted;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_range_incl(world, 1, (int[][3]){{1, size - 1, 2}}, &odd);
  MPI_Group_difference(world, odd, &even);
  MPI_Group_union(odd, even, &both);
  MPI_Group_excl(world, 1, (int[]){0}, &workers);
  MPI_Group_intersection(both, workers, &wanted);
  int place = -1;
  MPI_Group_translate_ranks(world, 1, (int[]){size - 1}, wanted, &place);
  MPI_Comm created;
  MPI_Comm_create(MPI_COMM_WORLD, both, &created);
  return place;
}

// Gives the size of the plane that leaves out a grid's middle dimension.
static int cut_grid(int size) {
  MPI_Comm copy, grid, plane;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Cart_create(copy, 3, (int[]){10, 2, size / 20}, (int[]){0, 0, 0}, 0, &grid);
  MPI_Cart_sub(grid, (int[]){1, 0, 1}, &plane);
  MPI_Comm_size(plane, &size);
  return size;
}

int main(void) {
  const double start = microseconds();
  MPI_Init(NULL, NULL);
  const double initialized = microseconds();
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int place = combine_groups(size);
  const int plane = cut_grid(size);

  // These plan over all nodes, and reach for peers.
  MPI_Request requests[3];
  int sum = 0;
  MPI_Ibarrier(MPI_COMM_WORLD, &requests[0]);
  MPI_Iallreduce(&size, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(&size, 1, MPI_INT, size - 1, 0, MPI_COMM_WORLD, &requests[2]);

  printf("{\"size\": %d, \"place\": %d, \"plane\": %d, \"peak_kib\": %ld, \"init_us\": %.0f, \"rest_us\": %.0f}\n",
         size, place, plane, peak_kibibytes(), initialized - start, microseconds() - initialized);
  fflush(stdout);
  _exit(0);
}

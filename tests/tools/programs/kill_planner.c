/* Kills its planner's sidecar before each collective that needs a new plan, and once stops it instead. */
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROUNDS = 6 };

/* A sidecar inherits the environment of its rank, which has put its own mark there. */
static int is_own_planner(int process) {
  char path[64], words[4096];
  snprintf(path, sizeof path, "/proc/%d/cmdline", process);
  int file = open(path, O_RDONLY);
  ssize_t size = read(file, words, sizeof words);
  close(file);
  if (size <= 0 || memmem(words, size, "--planner", 9) == NULL) return 0;
  snprintf(path, sizeof path, "/proc/%d/environ", process);
  static char variables[1 << 20];
  file = open(path, O_RDONLY);
  size = read(file, variables, sizeof variables);
  close(file);
  const int length = snprintf(words, sizeof words, "WEFT_TEST_OWNER=%s", getenv("WEFT_TEST_OWNER")) + 1;
  return size > 0 && memmem(variables, size, words, length) != NULL;
}

static int signal_planner(int signal) {
  int found = 0;
  DIR* const processes = opendir("/proc");
  for (const struct dirent* entry; (entry = readdir(processes)) != NULL;) {
    const int process = atoi(entry->d_name);
    if (process > 0 && is_own_planner(process)) found += kill(process, signal) == 0;
  }
  closedir(processes);
  return found;
}

int main(int argc, char** argv) {
  char owner[64];
  snprintf(owner, sizeof owner, "%d-%d", (int)getppid(), (int)getpid());
  setenv("WEFT_TEST_OWNER", owner, 1);
  int rank = 0, size = 0, terms[ROUNDS], sums[ROUNDS];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int count = 1; count <= ROUNDS; ++count) {
    terms[count - 1] = count * rank;
    MPI_Allreduce(terms, sums, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (sums[count - 1] != count * size * (size - 1) / 2) MPI_Abort(MPI_COMM_WORLD, 2);
    if (signal_planner(count == 3 ? SIGSTOP : SIGKILL) == 0) MPI_Abort(MPI_COMM_WORLD, 3);
  }
  if (rank == 0) puts("right");
  return MPI_Finalize();
}

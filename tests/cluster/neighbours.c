// In each of three sessions, every rank sends to every other. Then each prints its host and who shares its memory.
#define _GNU_SOURCE
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void exchange(MPI_Comm all, int rank, int size, int count) {
  int* sent = malloc(sizeof(int) * count);
  int* received = malloc(sizeof(int) * count);
  for (int step = 0; step < size; ++step) {
    const int from = (rank + size - step) % size;
    for (int i = 0; i < count; ++i) sent[i] = rank + i;
    MPI_Sendrecv(sent, count, MPI_INT, (rank + step) % size, 0, received, count, MPI_INT, from, 0, all,
                 MPI_STATUS_IGNORE);
    if (received[0] != from || received[count - 1] != from + count - 1) MPI_Abort(all, 9);
  }
  free(sent);
  free(received);
}

static void print_neighbours(MPI_Comm all, int rank) {
  MPI_Comm node;
  MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int count, ranks[64];
  MPI_Comm_size(node, &count);
  MPI_Allgather(&rank, 1, MPI_INT, ranks, 1, MPI_INT, node);
  char host[64] = "";
  gethostname(host, sizeof host - 1);
  printf("%d %s", rank, host);
  for (int i = 0; i < count; ++i) printf(" %d", ranks[i]);
  puts("");
  MPI_Comm_free(&node);
}

int main(void) {
  for (int round = 0; round < 3; ++round) {
    MPI_Session session;
    MPI_Group group;
    MPI_Comm all;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &all);
    int rank, size, sum;
    MPI_Comm_rank(all, &rank);
    MPI_Comm_size(all, &size);
    exchange(all, rank, size, round == 1 ? 100000 : 1);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, all);
    if (sum != size * (size - 1) / 2) MPI_Abort(all, 8);
    if (round == 2) print_neighbours(all, rank);
    MPI_Comm_free(&all);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
  }
}

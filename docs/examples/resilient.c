/* Heat spreading along a rod, by ranks that may be killed at any moment.
 *
 * The work goes in rounds. A round ends with every rank holding the whole rod, and counts only if all agree that it
 * went well. Otherwise the survivors shrink the communicator, perhaps start replacements, and do the round again.
 * At the end rank 0 solves the rod alone, and the two answers must be equal.
 *
 *   mpicc -O2 resilient.c -o resilient
 *   mpiexec --with-ft ulfm -n 4 ./resilient shrink|respawn [KILLS [ROUNDS]]
 *
 * KILLS ranks kill themselves, rank 0 first. Give it many ROUNDS to have time for `kill -9`.
 */
#include <mpi-ext.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { cells = 2000, steps_per_round = 50 };

/* All that a rank needs to begin a round. */
struct State {
  int round, kills;
  double rod[cells + 2]; /* between two ends that are held at their temperatures */
};

static void relax(double* rod, int first, int end) {
  double left = rod[first - 1];
  for (int cell = first; cell < end; ++cell) {
    const double own = rod[cell];
    rod[cell] = (left + 2 * own + rod[cell + 1]) / 4;
    left = own;
  }
}

/* Says whether every call succeeded on this rank. */
static int run_round(struct State* state, int dies, MPI_Comm comm) {
  int rank, size;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  int counts[size], firsts[size];
  for (int each = 0; each < size; ++each) {
    firsts[each] = 1 + each * cells / size;
    counts[each] = 1 + (each + 1) * cells / size - firsts[each];
  }
  const int first = firsts[rank], end = first + counts[rank];
  const int left = rank > 0 ? rank - 1 : MPI_PROC_NULL, right = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
  double* rod = state->rod;
  for (int step = 0; step < steps_per_round; ++step) {
    if (dies && step == steps_per_round / 2) raise(SIGKILL);
    if (MPI_Sendrecv(&rod[first], 1, MPI_DOUBLE, left, 0, &rod[end], 1, MPI_DOUBLE, right, 0, comm,
                     MPI_STATUS_IGNORE) != MPI_SUCCESS ||
        MPI_Sendrecv(&rod[end - 1], 1, MPI_DOUBLE, right, 1, &rod[first - 1], 1, MPI_DOUBLE, left, 1, comm,
                     MPI_STATUS_IGNORE) != MPI_SUCCESS) {
      return 0;
    }
    relax(rod, first, end);
  }
  return MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DOUBLE, rod, counts, firsts, MPI_DOUBLE, comm) == MPI_SUCCESS;
}

/* The same answer on all live ranks, whoever dies meanwhile. */
static int all_say(int yes, MPI_Comm comm) {
  MPIX_Comm_agree(comm, &yes);
  return yes;
}

/* Starts `count` ranks and adds them to `comm`, unless a failure gets in the way. */
static void enlarge(MPI_Comm* comm, int count, char** command) {
  MPI_Comm children, all = MPI_COMM_NULL;
  const int spawned =
      MPI_Comm_spawn(command[0], command + 1, count, MPI_INFO_NULL, 0, *comm, &children, MPI_ERRCODES_IGNORE);
  if (all_say(spawned == MPI_SUCCESS, *comm)) {
    const int merged = all_say(MPI_Intercomm_merge(children, 0, &all) == MPI_SUCCESS, *comm);
    all_say(merged, children);
    if (merged) {
      const MPI_Comm former = *comm;
      *comm = all;
      all = former;
    }
  }
  if (all != MPI_COMM_NULL) MPI_Comm_free(&all);
  if (children == MPI_COMM_NULL) return;
  MPIX_Comm_revoke(children); /* in case they still wait to be merged */
  MPI_Comm_free(&children);
}

/* The children's side of that. */
static MPI_Comm join(MPI_Comm parents) {
  MPI_Comm all;
  MPI_Comm_set_errhandler(parents, MPI_ERRORS_RETURN);
  if (MPI_Intercomm_merge(parents, 1, &all) != MPI_SUCCESS || !all_say(1, parents)) MPI_Abort(MPI_COMM_SELF, 1);
  MPI_Comm_free(&parents);
  return all;
}

static void report(const struct State* state, MPI_Comm comm) {
  static double alone[cells + 2] = {100};
  for (int step = 0; step < state->round * steps_per_round; ++step) relax(alone, 1, cells + 1);
  for (int cell = 1; cell <= cells; ++cell) {
    if (alone[cell] == state->rod[cell]) continue;
    fprintf(stderr, "resilient: cell %d is %g, but should be %g\n", cell, state->rod[cell], alone[cell]);
    MPI_Abort(comm, EXIT_FAILURE);
  }
  int size;
  MPI_Comm_size(comm, &size);
  printf("%d ranks have the right answer after %d rounds\n", size, state->round);
  fflush(stdout);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int respawns = argc > 1 && strcmp(argv[1], "respawn") == 0;
  static struct State saved = {.rod = {100}}, state;
  MPI_Comm comm;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  /* A replacement gets the same arguments, and the size of the job after them. */
  int full_size;
  char size_text[16];
  MPI_Comm_size(MPI_COMM_WORLD, &full_size);
  if (argc > 4) full_size = atoi(argv[4]);
  snprintf(size_text, sizeof size_text, "%d", full_size);
  char* command[] = {argv[0], "respawn", argc > 2 ? argv[2] : "0", argc > 3 ? argv[3] : "20", size_text, NULL};
  const int kills = atoi(command[2]), rounds = atoi(command[3]);

  MPI_Comm_get_parent(&comm);
  if (comm != MPI_COMM_NULL) {
    comm = join(comm);
  } else {
    MPIX_Comm_shrink(MPI_COMM_WORLD, &comm); /* a duplicate that cannot fail */
  }

  for (;;) {
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    /* Replacements come last, so rank 0 has the state if anybody has. */
    state = saved;
    int went_well = MPI_Bcast(&state, sizeof state, MPI_BYTE, 0, comm) == MPI_SUCCESS;
    const int is_last = state.round == rounds;
    const int has_victim = state.kills < kills && state.kills < state.round && size > 1;
    if (went_well && is_last && rank == 0) report(&state, comm);
    if (went_well && !is_last) went_well = run_round(&state, has_victim && rank == state.kills % size, comm);

    /* Others may be waiting for this rank, and not for the dead one. */
    if (!went_well) MPIX_Comm_revoke(comm);
    if (MPIX_Comm_agree(comm, &went_well) == MPI_SUCCESS && went_well) {
      if (is_last) break;
      saved = state;
      ++saved.round;
      continue;
    }

    saved.kills += has_victim;
    MPI_Comm survivors;
    MPIX_Comm_shrink(comm, &survivors);
    MPI_Comm_free(&comm);
    comm = survivors;
    MPI_Comm_size(comm, &size);
    for (int tries = 0; respawns && size < full_size && tries < 3; ++tries) {
      enlarge(&comm, full_size - size, command);
      MPI_Comm_size(comm, &size);
    }
  }
  MPI_Comm_free(&comm);
  MPI_Finalize();
  return 0;
}

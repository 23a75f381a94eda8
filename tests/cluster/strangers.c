/* Two jobs that hardly talk, so that most of their processes have no link to each other. The first watches the second.

     strangers watch FATE          prints a port's name, and accepts there
     strangers PORT FATE           connects
     strangers spawn FATE HOSTS    rank 1 spawns the second job

   FATE is what becomes of the second job. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "../recovery/expect.h"

#define WORLD MPI_COMM_WORLD

static const char* fate;
static MPI_Comm other;

static int is(const char* name) { return strcmp(fate, name) == 0; }

static int count_failed(void) {
  MPI_Group group;
  int count = 0;
  OK(MPIX_Comm_get_failed(other, &group));
  OK(MPI_Group_size(group, &count));
  OK(MPI_Group_free(&group));
  return count;
}

static void expect_failure_of(int rank) {
  EXPECT(MPI_Recv(NULL, 0, MPI_INT, rank, 0, other, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
}

static void watch(void) {
  int size = 0;
  OK(MPI_Comm_remote_size(other, &size));
  if (is("finalizes")) {
    sleep(1); /* for several link timeouts */
    EXPECT(count_failed(), 0);
    return;
  }
  for (int rank = is("last_dies") ? size - 1 : 0; rank < size; ++rank) expect_failure_of(rank);
  if (!is("last_dies")) return;
  EXPECT(count_failed(), 1);
  OK(MPIX_Comm_revoke(other));
}

static void suffer(void) {
  if (is("finalizes")) return;
  if (is("dies") || (is("last_dies") && rank_in(WORLD) == size_of(WORLD) - 1)) raise(SIGKILL);
  /* Somebody else may end it. */
  EXPECT(MPI_Recv(NULL, 0, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
}

static void say(const char* line) {
  if (rank_in(WORLD) == 0) puts(line);
  fflush(stdout);
}

static void meet(char** words) {
  char port[MPI_MAX_PORT_NAME] = "";
  if (strcmp(words[1], "watch") == 0) {
    if (rank_in(WORLD) == 0) OK(MPI_Open_port(MPI_INFO_NULL, port));
    say(port);
    OK(MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &other));
  } else if (strcmp(words[1], "spawn") == 0) {
    MPI_Info hints;
    OK(MPI_Info_create(&hints));
    OK(MPI_Info_set(hints, "host", words[3]));
    OK(MPI_Comm_spawn(words[0], (char*[]){"child", words[2], NULL}, 12, hints, 1, WORLD, &other, MPI_ERRCODES_IGNORE));
    OK(MPI_Info_free(&hints));
  } else {
    OK(MPI_Comm_connect(words[1], MPI_INFO_NULL, 0, WORLD, &other));
  }
}

int main(int count, char** words) {
  int ignored = 0;
  OK(MPI_Init(&count, &words));
  fate = words[2];
  OK(MPI_Comm_get_parent(&other));
  if (other == MPI_COMM_NULL) meet(words);
  OK(MPI_Comm_set_errhandler(other, MPI_ERRORS_RETURN));
  /* Nobody dies before all have left the meeting. */
  MPIX_Comm_agree(other, &ignored);
  if (strcmp(words[1], "watch") == 0 || strcmp(words[1], "spawn") == 0) {
    say("met");
    watch();
    say("seen");
  } else {
    suffer();
  }
  return MPI_Finalize();
}

/* Meets another job as its first argument says, and prints what the two have learnt together.
   A last argument may name something to do once they are connected. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char* last_word;
static int rank;

static int asked_to(const char* deed) { return strcmp(last_word, deed) == 0; }

static MPI_Comm serve(const char* service) {
  char port[MPI_MAX_PORT_NAME] = "";
  MPI_Comm other;
  if (rank == 0) {
    MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Publish_name(service, MPI_INFO_NULL, port);
    puts(port);
    fflush(stdout);
  }
  MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other);
  if (rank == 0) MPI_Close_port(port);
  return other;
}

static MPI_Comm meet(char** words) {
  char port[MPI_MAX_PORT_NAME];
  MPI_Comm other = MPI_COMM_NULL;
  if (strcmp(words[1], "serve") == 0) return serve(words[2]);
  if (strcmp(words[1], "call") == 0) MPI_Comm_connect(words[2], MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other);
  if (strcmp(words[1], "join") == 0) MPI_Comm_join((int)strtol(words[2], NULL, 10), &other);
  if (strcmp(words[1], "find") == 0) {
    MPI_Lookup_name(words[2], MPI_INFO_NULL, port);
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other);
  }
  if (strcmp(words[1], "spawn") == 0) {
    MPI_Info hints;
    MPI_Info_create(&hints);
    if (*words[2] != '\0') MPI_Info_set(hints, "host", words[2]);
    MPI_Comm_spawn(words[0], words + 3, 2, hints, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
    MPI_Info_free(&hints);
  }
  return other;
}

static void report(MPI_Comm other, int high) {
  enum { length = 100000 };
  static int ones[length];
  char own[MPI_MAX_PROCESSOR_NAME] = "";
  char hosts[8][MPI_MAX_PROCESSOR_NAME];
  int size = 0;
  MPI_Comm all;
  MPI_Intercomm_merge(other, high, &all);
  for (int index = 0; index < length; ++index) ones[index] = 1;
  MPI_Allreduce(MPI_IN_PLACE, ones, length, MPI_INT, MPI_SUM, all);
  MPI_Get_processor_name(own, &size);
  MPI_Allgather(own, sizeof own, MPI_CHAR, hosts, sizeof own, MPI_CHAR, all);
  MPI_Comm_free(&all);
  if (rank != 0) return;
  printf("%d on", ones[length - 1]);
  for (int index = 0; index < ones[0]; ++index) printf(" %s", hosts[index]);
  puts("");
  fflush(stdout);
}

int main(int count, char** words) {
  MPI_Comm other;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  last_word = words[count - 1];
  MPI_Comm_get_parent(&other);
  const int is_child = other != MPI_COMM_NULL;
  if (!is_child) other = meet(words);
  const int second = is_child || strcmp(words[1], "call") == 0 || strcmp(words[1], "find") == 0;
  report(other, second);
  MPI_Barrier(other);
  if (second && asked_to("abort")) MPI_Abort(MPI_COMM_WORLD, 42);
  if (second && asked_to("die")) raise(SIGKILL);
  if (asked_to("pause")) {
    if (rank == 0 && !second) getchar();
    report(other, second);
  }
  MPI_Comm_disconnect(&other);
  if (is_child && asked_to("linger")) {
    sleep(2);
    puts("lingered");
  }
  return MPI_Finalize();
}

// Two ranks of a session, one of which is far ahead of the other. Arguments: the case, and a file by which one signals
// the other.
#include <mpi.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

constexpr int size = 1 << 20;
std::vector<char> data(2L * size);
const char* file = nullptr;

void make_file() { std::fclose(std::fopen(file, "w")); }
void await_file() {
  while (access(file, F_OK) != 0) usleep(1000);
}

// Rank 1 frees its receive and finalizes before the message is sent.
bool freed_receive(int rank, MPI_Comm comm) {
  if (rank == 1) {
    MPI_Request request;
    MPI_Irecv(data.data(), size, MPI_BYTE, 0, 0, comm, &request);
    MPI_Request_free(&request);
  }
  MPI_Barrier(comm);
  if (rank == 0) usleep(100000), MPI_Send(data.data(), size, MPI_BYTE, 1, 0, comm);
  return true;
}

// Rank 0 cancels a send after its receiver has ended.
bool late_cancel(int rank, MPI_Comm comm) {
  MPI_Request request;
  if (rank == 0) MPI_Isend(data.data(), size, MPI_BYTE, 1, 0, comm, &request);
  MPI_Barrier(comm);
  if (rank == 1) return std::atexit(make_file) == 0;
  await_file();
  MPI_Status status;
  int cancelled = 0;
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &cancelled);
  return cancelled != 0;
}

// Rank 1 never waits, since it has other traffic, for a message that only its absent sender can pack.
bool busy_receiver(int rank, MPI_Comm comm) {
  MPI_Datatype spread;
  MPI_Type_vector(size, 1, 2, MPI_BYTE, &spread);
  MPI_Type_commit(&spread);
  MPI_Request request;
  if (rank == 0) {
    MPI_Isend(data.data(), 1, spread, 1, 0, comm, &request);
    await_file();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  } else {
    MPI_Irecv(data.data(), size, MPI_BYTE, 0, 0, comm, &request);
    for (int done = 0; done == 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE)) {
      MPI_Request own;
      MPI_Irecv(nullptr, 0, MPI_BYTE, 1, 1, comm, &own);
      MPI_Send(nullptr, 0, MPI_BYTE, 1, 1, comm);
      for (int arrived = 0; arrived == 0;) MPI_Test(&own, &arrived, MPI_STATUS_IGNORE);
    }
    make_file();
  }
  MPI_Type_free(&spread);
  return true;
}

// Rank 1 begins late, posts its receive and stays outside MPI until the send has returned.
int late_start(int argc, char** argv) {
  const bool late = std::string(std::getenv("PMI_RANK")) == "1";
  if (late) usleep(100000);
  MPI_Init(&argc, &argv);
  if (late) {
    MPI_Request request;
    MPI_Irecv(data.data(), size, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
    await_file();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  } else {
    MPI_Send(data.data(), size, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    make_file();
  }
  return MPI_Finalize();
}

}  // namespace

int main(int argc, char** argv) {
  const std::string name = argv[1];
  file = argv[2];
  if (name == "late_start") return late_start(argc, argv);
  MPI_Session session;
  MPI_Group group;
  MPI_Comm comm;
  int rank = 0;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "skewed", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Comm_rank(comm, &rank);
  const auto play = name == "freed_receive" ? freed_receive : name == "late_cancel" ? late_cancel : busy_receiver;
  const bool right = play(rank, comm);
  MPI_Comm_free(&comm);
  MPI_Group_free(&group);
  MPI_Session_finalize(&session);
  return right ? 0 : 1;
}

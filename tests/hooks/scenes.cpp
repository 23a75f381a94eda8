// Programs for hooks and `weft top` to watch. The first argument names one.
#include <mpi.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace {

int rank = 0;
int size = 1;

void nest(MPI_Comm* comm, int* /*code*/, ...) { MPI_Comm_size(*comm, &size); }

// A call that succeeds, and one that fails with another inside it.
void points() {
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(nest, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  const double values[3] = {};
  MPI_Send(values, 3, MPI_DOUBLE, 0, 7, MPI_COMM_WORLD);
  MPI_Send(values, 3, MPI_DATATYPE_NULL, 99, 8, MPI_COMM_WORLD);
  MPI_Wtime();
}

// Those that have shortcuts, often enough for these to open.
void shortcuts(int rounds) {
  long* memory = nullptr;
  MPI_Win window;
  MPI_Win_allocate(sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
  const int next = (rank + 1) % size;
  for (int round = 0; round < rounds; ++round) {
    long given = round;
    long got = 0;
    MPI_Request requests[2];
    MPI_Irecv(&got, 1, MPI_LONG, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Send(&given, 1, MPI_LONG, next, 0, MPI_COMM_WORLD);
    MPI_Ibarrier(MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, &got, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window);
    MPI_Put(&given, 1, MPI_LONG, next, 0, 1, MPI_LONG, window);
    MPI_Win_flush(next, window);
    MPI_Get(&got, 1, MPI_LONG, next, 0, 1, MPI_LONG, window);
    MPI_Win_flush(next, window);
    MPI_Fetch_and_op(&given, &got, MPI_LONG, next, 0, MPI_SUM, window);
    MPI_Win_unlock(next, window);
  }
  MPI_Win_free(&window);
}

struct Letter {
  int from, to, tag, comm, bytes, manner;
};

void receive(const Letter& letter, MPI_Comm comm, int source, std::vector<char>& room) {
  MPI_Request request;
  if (letter.manner % 4 == 0) {
    MPI_Recv(room.data(), letter.bytes, MPI_BYTE, source, letter.tag, comm, MPI_STATUS_IGNORE);
  } else if (letter.manner % 4 == 1) {
    MPI_Message message;
    MPI_Mprobe(source, letter.tag, comm, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(room.data(), letter.bytes, MPI_BYTE, &message, MPI_STATUS_IGNORE);
  } else if (letter.manner % 4 == 2) {
    MPI_Recv_init(room.data(), letter.bytes, MPI_BYTE, source, letter.tag, comm, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
  } else {
    MPI_Irecv(room.data(), letter.bytes, MPI_BYTE, source, letter.tag, comm, &request);
    for (int done = 0; done == 0;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }
}

// Messages of every protocol and few envelopes, taken in another order than they came. No two have one size. Rank 0
// prints them as FROM TO TAG BYTES.
void letters(unsigned seed) {
  std::mt19937 random(seed);
  MPI_Comm comms[2] = {MPI_COMM_WORLD};
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comms[1]);
  const auto in = [](int comm, int world_rank) { return comm == 0 ? world_rank : size - 1 - world_rank; };
  std::vector<Letter> all;
  for (int index = 0; index < 300; ++index) {
    const auto draw = [&](int bound) { return static_cast<int>(random() % bound); };
    const int bases[] = {0, 0, 0, 0, 4000, 40000, 400000};
    all.push_back({draw(size), draw(size), draw(3), draw(2), bases[draw(7)] + index, draw(12)});
    if (rank == 0) std::printf("%d %d %d %d\n", all.back().from, all.back().to, all.back().tag, all.back().bytes);
  }
  std::vector<char> data(500000);
  std::vector<MPI_Request> sends;
  for (const Letter& letter : all) {
    if (letter.from != rank) continue;
    (letter.manner < 4 ? MPI_Issend : MPI_Isend)(data.data(), letter.bytes, MPI_BYTE, in(letter.comm, letter.to),
                                                 letter.tag, comms[letter.comm], &sends.emplace_back());
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const Letter& left, const Letter& right) { return left.tag > right.tag; });
  std::vector<char> room(data.size());
  for (const Letter& letter : all) {
    if (letter.to == rank) receive(letter, comms[letter.comm], in(letter.comm, letter.from), room);
  }
  MPI_Waitall(static_cast<int>(sends.size()), sends.data(), MPI_STATUSES_IGNORE);
}

// Rank 0 takes back the second of three messages with one envelope.
void withdrawal() {
  char bytes[3] = {};
  if (rank == 0) {
    MPI_Request requests[3];
    for (int index = 0; index < 3; ++index)
      MPI_Issend(bytes, index + 1, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[index]);
    MPI_Cancel(&requests[1]);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  } else {
    MPI_Barrier(MPI_COMM_WORLD);
    for (int index = 0; index < 2; ++index) MPI_Recv(bytes, 3, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

// Rank 1 posts its receives while the messages come in.
void overlap() {
  constexpr int count = 200;
  std::vector<char> data(40000);
  for (int index = 0; index < count; ++index) {
    if (rank == 0) {
      MPI_Send(data.data(), 30000 + index, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    } else {
      MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      MPI_Recv(data.data(), 40000, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }
}

// For a job that outlives its ranks.
void death(int victim) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  if (rank == victim) std::raise(SIGKILL);
  MPI_Recv(&size, 1, MPI_INT, victim, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPIX_Comm_revoke(MPI_COMM_WORLD);
}

void many_calls(int count) {
  for (int call = 0; call < count; ++call) MPI_Comm_size(MPI_COMM_WORLD, &size);
}

void paused() {
  many_calls(1);
  MPI_Pcontrol(0);
  many_calls(10);
  MPI_Pcontrol(1);
  many_calls(2);
}

void threads() {
  std::vector<std::thread> all;
  all.reserve(3);
  for (int tag = 0; tag < 3; ++tag) {
    all.emplace_back([tag] {
      for (int round = 0; round < 50; ++round) {
        MPI_Sendrecv_replace(&round, 1, MPI_INT, 1 - rank, tag, 1 - rank, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      }
    });
  }
  for (std::thread& thread : all) thread.join();
}

void spawn(char* program) {
  MPI_Comm other;
  MPI_Comm_get_parent(&other);
  char scene[] = "spawn";
  char* arguments[] = {scene, nullptr};
  if (other == MPI_COMM_NULL) {
    MPI_Comm_spawn(program, arguments, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
  }
  MPI_Sendrecv_replace(&size, 1, MPI_INT, 0, 0, 0, 0, other, MPI_STATUS_IGNORE);
  MPI_Comm_disconnect(&other);
}

void announce() {
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) std::puts("ready");
  std::fflush(stdout);
}

// Rank 1 stays outside MPI until the file exists. Rank 0 waits with 2 more receives posted and 3 messages unmatched.
void stuck(const char* file) {
  int words[3][25] = {};
  MPI_Request requests[2];
  for (int index = 0; rank == 1 && index < 3; ++index) MPI_Send(words[index], 25, MPI_INT, 0, 1, MPI_COMM_WORLD);
  for (int index = 0; rank == 0 && index < 2; ++index) {
    MPI_Irecv(words[index], 1, MPI_INT, 1, 2, MPI_COMM_WORLD, &requests[index]);
  }
  announce();
  if (rank == 1) {
    while (access(file, F_OK) != 0) usleep(10000);
    for (int index = 0; index < 2; ++index) MPI_Send(words[0], 1, MPI_INT, 0, 2, MPI_COMM_WORLD);
    MPI_Send(words[0], 1, MPI_INT, 0, 3, MPI_COMM_WORLD);
  } else if (rank == 0) {
    MPI_Recv(words[2], 1, MPI_INT, 1, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (auto& room : words) MPI_Recv(room, 25, MPI_INT, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

// Steps of a message of 1,000 bytes, a put and a sum, for which the last rank is late, until the file exists.
void lagging(const char* file) {
  long* memory = nullptr;
  MPI_Win window;
  MPI_Win_allocate(sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
  MPI_Win_lock_all(0, window);
  announce();
  std::vector<char> data(1000);
  for (long over = 0; over == 0;) {
    if (rank == size - 1) usleep(10000);
    MPI_Put(&over, 1, MPI_LONG, rank, 0, 1, MPI_LONG, window);
    MPI_Win_flush(rank, window);
    MPI_Sendrecv_replace(data.data(), 1000, MPI_BYTE, (rank + 1) % size, 0, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    over = access(file, F_OK) == 0 ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, &over, 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
  }
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

void session(const char* set) {
  MPI_Session session;
  MPI_Group group;
  MPI_Comm comm;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, set, &group);
  MPI_Comm_create_from_group(group, "scene", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  int word = 0;
  MPI_Sendrecv_replace(&word, 1, MPI_INT, (rank + 1) % size, 0, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
  MPI_Comm_free(&comm);
  MPI_Session_finalize(&session);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string scene = argv[1];
  if (scene == "sessions") {
    for (int index = 2; index < argc; ++index) session(argv[index]);
    return 0;
  }
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, scene == "threads" ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (scene == "points") points();
  if (scene == "shortcuts") shortcuts(std::atoi(argv[2]));
  if (scene == "letters") letters(std::atoi(argv[2]));
  if (scene == "withdrawal") withdrawal();
  if (scene == "overlap") overlap();
  if (scene == "barrier") MPI_Barrier(MPI_COMM_WORLD);
  if (scene == "death") death(std::atoi(argv[2]));
  if (scene == "many") many_calls(std::atoi(argv[2]));
  if (scene == "paused") paused();
  if (scene == "threads") threads();
  if (scene == "spawn") spawn(argv[0]);
  if (scene == "stuck") stuck(argv[2]);
  if (scene == "lagging") lagging(argv[2]);
  if (scene == "library") session("mpi://WORLD");
  MPI_Finalize();
  if (rusage usage{}; scene == "many" && getrusage(RUSAGE_SELF, &usage) == 0) std::printf("%ld\n", usage.ru_maxrss);
}

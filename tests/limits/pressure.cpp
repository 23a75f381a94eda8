// Puts messaging under one kind of pressure, named by the first argument. Ranks print their figures as "name value".
#include <mpi.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace {

int rank = 0;
int ranks = 0;
std::vector<std::string> arguments;

long argument(int index) { return std::stol(arguments.at(index)); }

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "rank %d: not so: %s\n", rank, what);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

// Ranks signal each other outside MPI through the files that their arguments name.
void make_file(int index) { std::fclose(std::fopen(arguments.at(index).c_str(), "w")); }
void await_file(int index) {
  while (access(arguments.at(index).c_str(), F_OK) != 0) usleep(1000);
}

long peak_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

void receive_numbered(int from, long count, int size, bool tagged) {
  std::vector<long> in(size / sizeof(long));
  for (long number = 0; number < count; ++number) {
    MPI_Status status;
    MPI_Recv(in.data(), size, MPI_BYTE, from, tagged ? MPI_ANY_TAG : 0, MPI_COMM_WORLD, &status);
    require(tagged ? status.MPI_TAG == number : in.front() == number && in.back() == number,
            "messages keep their order");
  }
}

void send_numbered(int to, long count, int size) {
  std::vector<long> out(size / sizeof(long));
  for (long number = 0; number < count; ++number) {
    out.front() = out.back() = number;
    MPI_Send(out.data(), size, MPI_BYTE, to, 0, MPI_COMM_WORLD);
  }
}

// Rank 0 floods rank 1, which takes frames in but receives nothing while rank 2 is away. Arguments: count, size, how.
void flood() {
  const long count = argument(1);
  const auto size = static_cast<int>(argument(2));
  const std::string& how = arguments.at(3);
  if (rank == 0 && how == "isend") {
    const std::vector<char> out(size);
    std::vector<MPI_Request> requests(count);
    for (int tag = 0; tag < count; ++tag) MPI_Isend(out.data(), size, MPI_BYTE, 1, tag, MPI_COMM_WORLD, &requests[tag]);
    MPI_Waitall(static_cast<int>(count), requests.data(), MPI_STATUSES_IGNORE);
  } else if (rank == 0) {
    send_numbered(1, count, size);
    if (how == "listened") MPI_Send(nullptr, 0, MPI_BYTE, 1, 1, MPI_COMM_WORLD);
  } else if (rank == 1) {
    const long before = peak_bytes();
    if (how == "listened") {
      std::thread listener([] { MPI_Recv(nullptr, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE); });
      sleep(1);
      receive_numbered(0, count, size, false);
      listener.join();
      std::printf("growth %ld\n", peak_bytes() - before);
      return;
    }
    for (int found = how != "polled"; found == 0;) MPI_Iprobe(2, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Recv(nullptr, 0, MPI_BYTE, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    receive_numbered(0, count, size, how == "isend");
    std::printf("growth %ld\n", peak_bytes() - before);
  } else {
    for (int step = 0, found = 0; step < 1000; ++step) {
      usleep(1000);
      if (how == "third polls") MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
    MPI_Send(nullptr, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  }
}

// Everyone sends before anyone receives, which only buffering lets finish. Arguments: count, size.
void lean() {
  send_numbered((rank + 1) % ranks, argument(1), static_cast<int>(argument(2)));
  MPI_Barrier(MPI_COMM_WORLD);
  receive_numbered((rank + ranks - 1) % ranks, argument(1), static_cast<int>(argument(2)), false);
}

// As many requests pending on each side as the argument says, matched in reverse and through a wildcard.
void pending() {
  const auto count = static_cast<int>(argument(1));
  std::vector<int> values(count);
  std::vector<MPI_Request> requests(count);
  for (const int late : {0, 1}) {
    if (rank == late) MPI_Barrier(MPI_COMM_WORLD);
    for (int at = 0; at < count; ++at) {
      const int tag = rank == 0 ? count - 1 - at : at;
      values[tag] = rank == 0 ? tag : -1;
      if (rank == 0) MPI_Issend(&values[tag], 1, MPI_INT, 1, tag, MPI_COMM_WORLD, &requests[at]);
      if (rank == 1) MPI_Irecv(&values[tag], 1, MPI_INT, MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &requests[at]);
    }
    if (rank != late) MPI_Barrier(MPI_COMM_WORLD);
    MPI_Waitall(count, requests.data(), MPI_STATUSES_IGNORE);
    for (int tag = 0; tag < count; ++tag) require(values[tag] == tag, "each tag meets its own receive");
  }
}

// One message of more than 4 GiB, marked once in every mebibyte.
void huge() {
  constexpr MPI_Count size = (MPI_Count{1} << 32) + 12345;
  constexpr MPI_Count step = (1 << 20) - 1;
  const std::unique_ptr<char, decltype(&std::free)> data(static_cast<char*>(std::calloc(size, 1)), std::free);
  const auto mark = [](MPI_Count at) { return static_cast<char>(at / step % 127 + 1); };
  if (rank == 0) {
    for (MPI_Count at = size - 1; at >= 0; at -= step) data.get()[at] = mark(at);
    MPI_Send_c(data.get(), size, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    return;
  }
  MPI_Status status;
  MPI_Count count = 0;
  MPI_Recv_c(data.get(), size, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &status);
  MPI_Get_count_c(&status, MPI_BYTE, &count);
  require(count == size, "the count is whole");
  for (MPI_Count at = size - 1; at >= 0; at -= step) require(data.get()[at] == mark(at), "the marks arrive");
}

// One side starts its part and then stays outside MPI until the other has made a file, which that does once its own
// part is complete. Arguments: the absent rank, messages, doubles in each, their stride, the file.
void absent() {
  const bool away = rank == argument(1);
  const auto messages = static_cast<int>(argument(2));
  const long count = argument(3);
  const long stride = argument(4);
  MPI_Datatype type;
  MPI_Type_vector_c(count, 1, stride, MPI_DOUBLE, &type);
  MPI_Type_commit(&type);
  std::vector<double> data(messages * count * stride, rank == 0 ? 1 : 0);
  std::vector<MPI_Request> requests(messages);
  if (!away) {
    MPI_Barrier(MPI_COMM_WORLD);
    usleep(50000);
  } else if (rank == 0) {
    MPI_Barrier(MPI_COMM_WORLD);
  }
  for (int at = 0; at < messages; ++at) {
    if (rank == 0) MPI_Isend(&data[at * count * stride], 1, type, 1, 0, MPI_COMM_WORLD, &requests[at]);
    if (rank == 1) MPI_Irecv(&data[at * count * stride], 1, type, 0, 0, MPI_COMM_WORLD, &requests[at]);
  }
  if (away && rank == 1) MPI_Barrier(MPI_COMM_WORLD);
  if (away) await_file(5);
  MPI_Waitall(messages, requests.data(), MPI_STATUSES_IGNORE);
  if (!away) make_file(5);
  require(rank == 0 || std::count(data.begin(), data.end(), 1.0) == messages * count, "all the data arrives");
  MPI_Type_free(&type);
}

// Sends that nobody receives must not keep the job from ending.
void unreceived() {
  static const std::vector<char> out(1 << 20);
  for (int at = 0; at < 2000; ++at) {
    MPI_Request request;
    MPI_Isend(out.data(), at % 100 == 0 ? 1 << 20 : 3000, MPI_BYTE, (rank + 1) % ranks, 0, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
  }
}

// Every rank sends to every other. Rank 0 then prints the memory of all, with shared pages counted once.
void everyone() {
  std::vector<int> out(ranks * 64L, rank);
  std::vector<int> in(out.size());
  std::vector<MPI_Request> requests(2L * ranks);
  for (int peer = 0; peer < ranks; ++peer) {
    MPI_Irecv(&in[peer * 64L], 64, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[peer]);
    MPI_Isend(&out[peer * 64L], 64, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[ranks + peer]);
  }
  MPI_Waitall(2 * ranks, requests.data(), MPI_STATUSES_IGNORE);
  for (int peer = 0; peer < ranks; ++peer) require(in[peer * 64L + 63] == peer, "each block comes from its rank");
  MPI_Alltoall(out.data(), 64, MPI_INT, in.data(), 64, MPI_INT, MPI_COMM_WORLD);
  for (int peer = 0; peer < ranks; ++peer) require(in[peer * 64L] == peer, "each block comes from its rank");
  long kibibytes = 0;
  for (const auto& [path, format] :
       {std::pair{"/proc/self/smaps_rollup", "Pss: %ld"}, {"/proc/self/status", "VmPTE: %ld"}}) {
    std::FILE* file = std::fopen(path, "r");
    char line[256];
    for (long value = 0; std::fgets(line, sizeof line, file) != nullptr;)
      kibibytes += std::sscanf(line, format, &value) == 1 ? value : 0;
    std::fclose(file);
  }
  MPI_Allreduce(MPI_IN_PLACE, &kibibytes, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) std::printf("total %ld\n", kibibytes * 1024);
}

// Rank 0 sends a burst and makes no further call until rank 1 has all of it and has made the file that is named.
void burst() {
  for (int round = 0; round < 50; ++round) {
    MPI_Barrier(MPI_COMM_WORLD);
    rank == 0 ? send_numbered(1, 10, 8) : receive_numbered(0, 10, 8, false);
  }
  if (rank == 1) make_file(1);
  await_file(1);
}

// Rank 0 prints the processor time, of all its threads, that it takes to wait for a second.
void waiting() {
  for (const int pause : {100'000, 1'000'000}) {
    const std::clock_t before = std::clock();
    if (rank == 1) usleep(pause);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) std::printf("microseconds %ld\n", std::clock() - before);
  }
}

// Rank 0 sends only once rank 1 has finalized with a receive still posted. Arguments: the files that say how far they
// are.
void late() {
  static int value = 0;
  MPI_Session session;
  MPI_Group group;
  MPI_Comm comm;
  MPI_Request request;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "late", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Finalize();
  if (rank == 1) MPI_Irecv(&value, 1, MPI_INT, 0, 0, comm, &request);
  if (rank == 0) await_file(1);
  if (rank == 0) MPI_Send(&ranks, 1, MPI_INT, 1, 0, comm);
  MPI_Session_finalize(&session);
  make_file(2 - rank);
  await_file(2);
  std::exit(value);
}

// A stream of sends completes with no receive posted, and its buffer may be overwritten then.
void streamed() {
  constexpr int count = 40;
  constexpr long size = 50'000;
  std::vector<char> data(count * size, 1);
  std::vector<MPI_Request> requests(count);
  for (int at = 0; at < count && rank == 0; ++at) {
    MPI_Isend(&data[at * size], size, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[at]);
  }
  if (rank == 0) MPI_Waitall(count, requests.data(), MPI_STATUSES_IGNORE);
  std::fill(data.begin(), data.end(), 0);
  rank == 0 ? make_file(1) : await_file(1);
  for (int at = 0; at < count && rank == 1; ++at) {
    MPI_Recv(&data[at * size], size, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  require(std::count(data.begin(), data.end(), rank) == count * size, "the bytes are those that were sent");
}

void resident() {
  std::FILE* file = std::fopen("/proc/self/statm", "r");
  long pages = 0;
  require(std::fscanf(file, "%*d %ld", &pages) == 1, "statm is readable");
  std::fclose(file);
  if (rank == 0) std::printf("resident %ld\n", pages * getpagesize());
}

}  // namespace

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  arguments.assign(argv + 1, argv + argc);
  const std::map<std::string, void (*)()> cases{
      {"flood", flood},       {"lean", lean},         {"pending", pending},
      {"huge", huge},         {"absent", absent},     {"unreceived", unreceived},
      {"everyone", everyone}, {"resident", resident}, {"burst", burst},
      {"waiting", waiting},   {"late", late},         {"streamed", streamed}};
  cases.at(arguments.at(0))();
  MPI_Finalize();
}

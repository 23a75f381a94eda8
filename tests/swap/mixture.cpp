// Makes, uses and frees every kind of object, round after round, for the soak. It prints "ready" once it is under way,
// and goes on until the file GO exists.
//   mixture GO
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int rounds_between_spawns = 50;

// What the members of a communicator do in one round. They all draw the same lengths.
class Round {
 public:
  Round(MPI_Comm parent, long number) : number_(number), random_(number) {
    MPI_Comm_rank(parent, &rank_);
    MPI_Comm_size(parent, &size_);
    MPI_Comm_split(parent, 0, static_cast<int>((rank_ + number) % size_), &communicator_);
    MPI_Comm_rank(communicator_, &rank_);
    next_ = (rank_ + 1) % size_;
    previous_ = (rank_ + size_ - 1) % size_;
  }
  ~Round() { MPI_Comm_free(&communicator_); }

  void messages() {
    const int length = draw_length();
    MPI_Datatype every_other = MPI_DATATYPE_NULL;
    MPI_Type_vector(length, 1, 2, MPI_LONG, &every_other);
    MPI_Type_commit(&every_other);
    const Values sent = own(2 * length);
    Values received(length);
    MPI_Sendrecv(sent.data(), 1, every_other, next_, 0, received.data(), length, MPI_LONG, MPI_ANY_SOURCE, 0,
                 communicator_, MPI_STATUS_IGNORE);
    MPI_Type_free(&every_other);
    expect(received, value_of(previous_), "a message");
  }

  void partitions() {
    const int length = draw_length();
    const Values sent = own(2 * length);
    Values received(2 * length);
    std::array<MPI_Request, 2> requests{};
    auto& [send, receive] = requests;
    MPI_Psend_init(sent.data(), 2, length, MPI_LONG, next_, 1, communicator_, MPI_INFO_NULL, &send);
    MPI_Precv_init(received.data(), 2, length, MPI_LONG, previous_, 1, communicator_, MPI_INFO_NULL, &receive);
    MPI_Startall(2, requests.data());
    MPI_Pready(1, send);
    MPI_Pready(0, send);
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    for (MPI_Request& request : requests) MPI_Request_free(&request);
    expect(received, value_of(previous_), "a partitioned message");
  }

  void collectives() {
    const int length = draw_length();
    Values largest = own(length);
    Values first = own(length);
    std::array<MPI_Request, 2> requests{};
    auto& [persistent, nonblocking] = requests;
    MPI_Bcast_init(first.data(), length, MPI_LONG, 0, communicator_, MPI_INFO_NULL, &persistent);
    MPI_Start(&persistent);
    MPI_Iallreduce(MPI_IN_PLACE, largest.data(), length, MPI_LONG, MPI_MAX, communicator_, &nonblocking);
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    MPI_Request_free(&persistent);
    Values spread(static_cast<std::size_t>(size_) * length);
    MPI_Allgather(largest.data(), length, MPI_LONG, spread.data(), length, MPI_LONG, communicator_);
    expect(first, value_of(0), "a broadcast");
    expect(spread, value_of(size_ - 1), "a reduction");
  }

  void window() {
    const int length = draw_length();
    const Values sent = own(length);
    Values fetched(length);
    long* memory = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_allocate(length * MPI_Aint{sizeof(long)}, sizeof(long), MPI_INFO_NULL, communicator_,
                     static_cast<void*>(&memory), &window);
    MPI_Win_fence(0, window);
    MPI_Put(sent.data(), length, MPI_LONG, next_, 0, length, MPI_LONG, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_lock(MPI_LOCK_SHARED, next_, 0, window);
    MPI_Get_accumulate(sent.data(), length, MPI_LONG, fetched.data(), length, MPI_LONG, next_, 0, length, MPI_LONG,
                       MPI_SUM, window);
    MPI_Win_unlock(next_, window);
    MPI_Win_free(&window);
    expect(fetched, value_of(rank_), "a window");
  }

  void file(const std::string& name) {
    const int length = draw_length();
    const MPI_Offset bytes = length * MPI_Offset{sizeof(long)};
    Values values = own(length);
    MPI_File file = MPI_FILE_NULL;
    MPI_File_open(communicator_, name.c_str(), MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
    MPI_File_set_atomicity(file, 1);
    MPI_File_write_at_all(file, rank_ * bytes, values.data(), length, MPI_LONG, MPI_STATUS_IGNORE);
    MPI_Barrier(communicator_);
    MPI_File_read_at(file, next_ * bytes, values.data(), length, MPI_LONG, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    expect(values, value_of(next_), "a file");
  }

  void spawn(const char* program) {
    MPI_Comm children = MPI_COMM_NULL;
    MPI_Comm_spawn(program, MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, communicator_, &children, MPI_ERRCODES_IGNORE);
    meet(children);
  }

  static void meet(MPI_Comm others) {
    MPI_Comm both = MPI_COMM_NULL;
    MPI_Intercomm_merge(others, 0, &both);
    Round(both, 0).collectives();
    MPI_Comm_disconnect(&both);
    MPI_Comm_disconnect(&others);
  }

 private:
  using Values = std::vector<long>;

  // Every power of two up to 1 MiB is as likely.
  int draw_length() {
    const unsigned limit = 1U << random_() % 18;
    return static_cast<int>(1 + random_() % limit);
  }
  long value_of(int rank) const { return number_ * size_ + rank + 1; }
  Values own(int length) const { return Values(length, value_of(rank_)); }

  void expect(const Values& values, long value, const char* what) const {
    if (std::all_of(values.begin(), values.end(), [&](long each) { return each == value; })) return;
    std::fprintf(stderr, "%s is wrong in round %ld\n", what, number_);
    MPI_Abort(MPI_COMM_WORLD, 3);
  }

  long number_;
  std::mt19937 random_;
  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  int next_ = 0;
  int previous_ = 0;
};

void run_rounds(const char* program, const std::string& go_file) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  long number = 0;
  for (int stop = 0; stop == 0; ++number) {
    Round round(MPI_COMM_WORLD, 2 * number);
    Round beside(MPI_COMM_WORLD, 2 * number + 1);
    std::thread thread([&] {
      beside.messages();
      beside.collectives();
    });
    round.messages();
    round.partitions();
    round.window();
    round.file(go_file + ".data");
    thread.join();
    if (number % rounds_between_spawns == 0) round.spawn(program);
    if (number == 0 && rank == 0) std::puts("ready");
    std::fflush(stdout);
    stop = access(go_file.c_str(), F_OK) == 0 ? 1 : 0;
    MPI_Bcast(&stop, 1, MPI_INT, 0, MPI_COMM_WORLD);
  }
  if (rank == 0) std::printf("rounds %ld\n", number);
}

}  // namespace

int main(int /*count*/, char** arguments) {
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level);
  MPI_Comm parent = MPI_COMM_NULL;
  MPI_Comm_get_parent(&parent);
  if (parent == MPI_COMM_NULL) {
    run_rounds(arguments[0], arguments[1]);
  } else {
    Round::meet(parent);
  }
  MPI_Finalize();
}

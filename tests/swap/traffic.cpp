// Checked traffic for tests that disturb a job from outside. It prints "ready" once it is under way, and goes on until
// the file GO exists.
//   traffic GO mixed THREADS [ROUNDS]   messages of all sizes between all ranks, received with wildcards
//   traffic GO large THREADS [ROUNDS]   the same with large messages only
//   traffic GO windows THREADS [ROUNDS] the mixed messages, and one-sided operations on the next rank
//   traffic GO pending                  computes outside MPI, with unmatched sends
//   traffic GO linger RANKS             all finalize and stay, but the first RANKS ranks keep a session
//                                       open, and the last one exits
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string_view>
#include <thread>
#include <vector>

namespace {

using Word = std::uint64_t;

const char* go_file;
int rank;
int size;

bool may_go() { return access(go_file, F_OK) == 0; }

void wait_for_go() {
  while (!may_go()) usleep(1000);
}

void say_ready() {
  if (rank == 0) std::puts("ready");
  std::fflush(stdout);
}

Word mix(Word word) {
  word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
  word = (word ^ word >> 27) * 0x94d049bb133111eb;
  return word ^ word >> 31;
}

// Both ends know all about a message from its place in the stream, so one that is lost, doubled or overtaken shows.
struct Message {
  Message(int source, int destination, Word number, int largest, bool all_large)
      : key(mix(mix(mix(source + 1) + destination) + number)), tag(static_cast<int>(key % 30000)) {
    const int limit = key / 7 % 64 == 0 ? largest : 1 << key / 1024 % 18;
    bytes = all_large ? largest : static_cast<int>(mix(key) % limit);
  }

  void fill(std::vector<Word>& buffer) const {
    for (int index = 0; index <= bytes / 8; ++index) buffer[index] = key * (index + 1);
  }

  void check(const std::vector<Word>& buffer, const MPI_Status& status) const {
    int count = 0;
    MPI_Get_count(&status, MPI_BYTE, &count);
    Word difference = 0;
    for (int index = 0; index < bytes / 8; ++index) difference |= buffer[index] ^ key * (index + 1);
    const Word last = key * (bytes / 8 + 1);
    if (count == bytes && status.MPI_TAG == tag && difference == 0 &&
        std::memcmp(&buffer[bytes / 8], &last, bytes % 8) == 0)
      return;
    std::fprintf(stderr, "wrong message from %d: %d bytes with tag %d, expected %d with %d\n", status.MPI_SOURCE, count,
                 status.MPI_TAG, bytes, tag);
    MPI_Abort(MPI_COMM_WORLD, 3);
  }

  Word key;
  int tag;
  int bytes;
};

// A window whose counts show an operation that was lost or done twice, and whose block shows one that came late.
class Ledger {
 public:
  explicit Ledger(MPI_Comm communicator) {
    // It allows network atomics, if a setting asks for them.
    MPI_Info hints = MPI_INFO_NULL;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "accumulate_ops", "same_op");
    MPI_Win_create(memory_.data(), memory_.size() * 8, 8, hints, communicator, &window_);
    MPI_Info_free(&hints);
  }
  ~Ledger() { MPI_Win_free(&window_); }

  void run_locked(Word round) {
    const std::vector<Word> ones(counts, 1);
    Word former = 0;
    round % 2 == 0 ? MPI_Win_lock_all(0, window_) : MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next_, 0, window_);
    MPI_Accumulate(ones.data(), counts, MPI_UINT64_T, next_, 0, counts, MPI_UINT64_T, MPI_SUM, window_);
    MPI_Fetch_and_op(ones.data(), &former, MPI_UINT64_T, next_, 0, MPI_SUM, window_);
    const int length = put(2 * round);
    MPI_Win_flush(next_, window_);
    std::fill_n(block_.begin(), length, 0);
    MPI_Get(block_.data(), length, MPI_UINT64_T, next_, counts, length, MPI_UINT64_T, window_);
    round % 2 == 0 ? MPI_Win_unlock_all(window_) : MPI_Win_unlock(next_, window_);
    expect(former == 2 * round + 1 && holds(block_.data(), 2 * round), round);
  }

  // Once all ranks have done the former.
  void run_fenced(Word round) {
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window_);
    put(2 * round + 1);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window_);
    expect(memory_[0] == 2 * round + 2 && std::count(&memory_[1], &memory_[counts], round + 1) == counts - 1 &&
               holds(&memory_[counts], 2 * round + 1),
           round);
    MPI_Win_fence(MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED, window_);
  }

 private:
  static constexpr int counts = 1100;
  static constexpr int longest = 1 << 18;

  static int length_of(Word key) { return 1 + static_cast<int>(mix(key) % (longest >> mix(key + 1) % 18)); }

  static bool holds(const Word* words, Word key) {
    Word difference = 0;
    for (int index = length_of(key); index-- > 0;) difference |= words[index] ^ (key + 1) * (index + 1);
    return difference == 0;
  }

  static void expect(bool right, Word round) {
    if (right) return;
    std::fprintf(stderr, "wrong window in round %lu\n", round);
    MPI_Abort(MPI_COMM_WORLD, 3);
  }

  int put(Word key) {
    const int length = length_of(key);
    for (int index = 0; index < length; ++index) block_[index] = (key + 1) * (index + 1);
    MPI_Put(block_.data(), length, MPI_UINT64_T, next_, counts, length, MPI_UINT64_T, window_);
    return length;
  }

  int next_ = (rank + 1) % size;
  std::vector<Word> memory_ = std::vector<Word>(counts + longest);
  std::vector<Word> block_ = std::vector<Word>(longest);
  MPI_Win window_ = MPI_WIN_NULL;
};

class Stream {
 public:
  Stream(bool large, bool windows)
      : large_(large),
        largest_(large ? 24 << 20 : 3 << 19),
        count_((size - 1) * (large ? 1 : 3)),
        buffers_(2 * count_, std::vector<Word>(largest_ / 8 + 1, 1)),
        sent_(size),
        received_(size) {
    MPI_Comm_dup(MPI_COMM_WORLD, &communicator_);
    if (windows) ledger_ = std::make_unique<Ledger>(communicator_);
  }

  // The result depends on every message and on the order of floating-point sums.
  double run_round(Word round, double value) {
    std::vector<MPI_Request> requests(2 * count_, MPI_REQUEST_NULL);
    std::vector<MPI_Status> statuses(2 * count_);
    const int posted_early = static_cast<int>(round % (count_ + 1));
    for (int index = 0; index < posted_early; ++index) receive(index, requests[index]);
    for (int index = 0; index < count_; ++index) send(index, requests[count_ + index]);
    for (int index = posted_early; index < count_; ++index) receive(index, requests[index]);
    MPI_Waitall(2 * count_, requests.data(), statuses.data());

    Word keys = 0;
    for (int index = 0; index < count_; ++index) {
      const int source = statuses[index].MPI_SOURCE;
      const Message message(source, rank, received_[source]++, largest_, large_);
      message.check(buffers_[index], statuses[index]);
      keys += message.key;
    }
    value = value / (size + 0.001) + 1.0 / static_cast<double>(keys % 1000 + 1);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, communicator_);
    return value;
  }

  void run(Word rounds, bool speaks) {
    double value = 0;
    Word digest = 0;
    Word round = 0;
    for (int stop = 0; stop == 0;) {
      if (ledger_) ledger_->run_locked(round);
      value = run_round(round, value);
      if (ledger_) ledger_->run_fenced(round);
      ++round;
      Word bits = 0;
      std::memcpy(&bits, &value, sizeof bits);
      digest = mix(digest + bits);
      if (round == 1 && speaks) say_ready();
      stop = rank == 0 && (rounds == 0 ? may_go() : round == rounds) ? 1 : 0;
      MPI_Bcast(&stop, 1, MPI_INT, 0, communicator_);
    }
    if (rank == 0 && speaks) std::printf("rounds %lu sum %a digest %016lx\n", round, value, digest);
    ledger_.reset();
    MPI_Comm_free(&communicator_);
  }

 private:
  void send(int index, MPI_Request& request) {
    const int destination = (rank + 1 + index % (size - 1)) % size;
    const Message message(rank, destination, sent_[destination]++, largest_, large_);
    std::vector<Word>& buffer = buffers_[count_ + index];
    message.fill(buffer);
    const auto start = message.key % 11 == 0 ? MPI_Issend : MPI_Isend;
    start(buffer.data(), message.bytes, MPI_BYTE, destination, message.tag, communicator_, &request);
  }

  void receive(int index, MPI_Request& request) {
    MPI_Irecv(buffers_[index].data(), largest_, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, communicator_, &request);
  }

  bool large_;
  int largest_;
  int count_;  // of the messages that a rank sends, and receives, in a round
  std::vector<std::vector<Word>> buffers_;
  std::vector<Word> sent_;
  std::vector<Word> received_;
  MPI_Comm communicator_ = MPI_COMM_NULL;
  std::unique_ptr<Ledger> ledger_;
};

void run_streams(std::string_view mode, int count, Word rounds) {
  std::vector<Stream> streams;
  streams.reserve(count);
  for (int index = 0; index < count; ++index) streams.emplace_back(mode == "large", mode == "windows");
  std::vector<std::thread> threads;
  for (int index = 1; index < count; ++index) threads.emplace_back(&Stream::run, &streams[index], rounds, false);
  streams[0].run(rounds, true);
  for (std::thread& thread : threads) thread.join();
}

void leave_sends_pending() {
  const std::vector<int> sizes{0, 8, 5000, 100000, 4 << 20, 16, 40000, 40000};
  const int next = (rank + 1) % size;
  const int previous = (rank + size - 1) % size;
  std::vector<std::vector<Word>> buffers(sizes.size());
  std::vector<MPI_Request> requests(sizes.size());
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    const Message message(rank, next, index, sizes[index], true);
    buffers[index].resize(message.bytes / 8 + 1);
    message.fill(buffers[index]);
    const auto start = index % 2 == 0 ? MPI_Isend : MPI_Issend;
    start(buffers[index].data(), message.bytes, MPI_BYTE, next, message.tag, MPI_COMM_WORLD, &requests[index]);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
  // The last send is synchronous, and has no receive yet.
  int done = 0;
  MPI_Test(&requests.back(), &done, MPI_STATUS_IGNORE);
  if (done != 0) MPI_Abort(MPI_COMM_WORLD, 3);
  MPI_Barrier(MPI_COMM_WORLD);
  say_ready();
  wait_for_go();
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    const Message message(previous, rank, index, sizes[index], true);
    std::vector<Word> buffer(message.bytes / 8 + 1);
    MPI_Status status;
    MPI_Recv(buffer.data(), message.bytes, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    message.check(buffer, status);
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

}  // namespace

int main(int count, char** arguments) {
  go_file = arguments[1];
  const std::string_view mode = arguments[2];
  const int number = count > 3 ? std::atoi(arguments[3]) : 0;
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Session session = MPI_SESSION_NULL;
  if (mode == "pending") {
    leave_sends_pending();
  } else if (mode == "linger") {
    MPI_Barrier(MPI_COMM_WORLD);
    say_ready();
    if (rank < number) MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  } else {
    run_streams(mode, number, count > 4 ? std::atol(arguments[4]) : 0);
  }
  MPI_Finalize();
  if (mode == "linger" && rank < size - 1) wait_for_go();
  if (session != MPI_SESSION_NULL) MPI_Session_finalize(&session);
}

// Every rank draws the same script of messages from a seed, and then plays its own part of it in its own order.
#include <algorithm>
#include <chrono>
#include <deque>
#include <random>
#include <thread>

#include "tests/ranks/traffic.hpp"

namespace ranks {
namespace {

struct Line {
  int from;
  int to;
  int tag;
  int size;
  bool synchronous;
  bool spread;  // sent from every other byte
};

std::vector<Line> draw_script(unsigned seed, int lines) {
  std::mt19937 random(seed);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  std::vector<Line> script;
  script.reserve(lines);
  while (std::ssize(script) < lines) {
    const int size = below(30) == 0 ? below(1300000) : below(8) == 0 ? below(20000) : below(100);
    script.push_back({below(size_of()), below(size_of()), below(3), size, below(8) == 0, below(4) == 0});
  }
  return script;
}

class Player {
 public:
  Player(MPI_Comm comm, unsigned seed, int lines)
      : comm_(comm), script_(draw_script(seed, lines)), random_(seed * 100 + rank_), due_(size_of()) {
    MPI_Type_create_resized(MPI_BYTE, 0, 2, &spread_);
    MPI_Type_commit(&spread_);
  }
  Player(const Player&) = delete;
  ~Player() { MPI_Type_free(&spread_); }

  void play() {
    std::deque<int> to_send;
    int to_receive = 0;
    for (int number = 0; number < std::ssize(script_); ++number) {
      if (script_[number].from == rank_) to_send.push_back(number);
      if (script_[number].to == rank_) due_[script_[number].from].push_back(number), ++to_receive;
    }
    while (!to_send.empty() || to_receive > 0) {
      for (auto burst = random_() % 40; burst > 0 && !to_send.empty(); --burst, to_send.pop_front())
        send(to_send.front());
      for (auto burst = random_() % 40; burst > 0 && to_receive > 0; --burst) to_receive -= receive() ? 1 : 0;
      // Leaves the work to the service thread for a while.
      if (random_() % 16 == 0) std::this_thread::sleep_for(std::chrono::microseconds(500));
    }
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    for (const auto& [number, bytes] : received_)
      EXPECT_TRUE(bytes == patterned(script_[number].size, number)) << number;
  }

 private:
  void send(int number) {
    const Line& line = script_[number];
    Bytes& bytes = sent_.emplace_back(patterned(line.size, number));
    if (line.spread) {
      bytes.resize(2 * bytes.size());
      for (int at = line.size - 1; at > 0; --at) bytes[2 * at] = bytes[at];
    }
    (line.synchronous ? MPI_Issend : MPI_Isend)(bytes.data(), line.size, line.spread ? spread_ : MPI_BYTE, line.to,
                                                line.tag, comm_, &requests_.emplace_back());
  }

  // A pattern must get the oldest message that it matches from whichever source it gets.
  bool receive() {
    int source = random_() % 3 == 0 ? MPI_ANY_SOURCE : static_cast<int>(random_() % due_.size());
    const int tag = random_() % 3 == 0 ? MPI_ANY_TAG : static_cast<int>(random_() % 3);
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    if (source == MPI_ANY_SOURCE) {
      int found = 0;
      MPI_Improbe(source, tag, comm_, &found, &message, &status);
      if (found == 0) return false;
      source = status.MPI_SOURCE;
    }
    const auto next =
        std::ranges::find_if(due_[source], [&](int at) { return tag == MPI_ANY_TAG || script_[at].tag == tag; });
    if (next == due_[source].end()) {
      EXPECT_EQ(message, MPI_MESSAGE_NULL);
      return false;
    }
    const int size = script_[*next].size;
    Bytes& bytes = received_.emplace_back(*next, Bytes(size)).second;
    due_[source].erase(next);
    if (message == MPI_MESSAGE_NULL) {
      MPI_Irecv(bytes.data(), size, MPI_BYTE, source, tag, comm_, &requests_.emplace_back());
    } else {
      EXPECT_EQ(count_of(status), size);
      MPI_Imrecv(bytes.data(), size, MPI_BYTE, &message, &requests_.emplace_back());
    }
    return true;
  }

  MPI_Comm comm_;
  int rank_ = rank_in();
  std::vector<Line> script_;
  std::mt19937 random_;
  std::vector<std::deque<int>> due_;
  MPI_Datatype spread_ = MPI_DATATYPE_NULL;
  std::deque<Bytes> sent_;
  std::deque<std::pair<int, Bytes>> received_;
  std::vector<MPI_Request> requests_;
};

void play(MPI_Comm comm, unsigned seed) {
  Player(comm, seed, 1000).play();
  MPI_Barrier(comm);
}

TEST(RandomTraffic, KeepsItsOrderAndItsBytes) {
  for (unsigned seed = 1; seed <= 3; ++seed) play(MPI_COMM_WORLD, seed);
}

// More threads than lanes, so that some share one.
TEST(RandomTraffic, DoesSoFromManyThreads) {
  std::vector<MPI_Comm> comms(10);
  for (MPI_Comm& comm : comms) MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  {
    std::vector<std::jthread> threads;
    threads.reserve(comms.size());
    for (unsigned at = 0; at < comms.size(); ++at)
      threads.emplace_back([&, at] { Player(comms[at], 10 + at, 300).play(); });
  }
  for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
}

TEST(RandomTraffic, SurvivesIdleRingsBeingTakenBack) {
  for (unsigned seed = 30; seed < 33; ++seed) {
    play(MPI_COMM_WORLD, seed);
    int found = 0;
    for (const double end = MPI_Wtime() + 0.25; MPI_Wtime() < end;)
      MPI_Iprobe(0, 99, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    EXPECT_FALSE(found);
  }
}

}  // namespace
}  // namespace ranks

// A test that spawns runs itself in the children, which end with its verdict as their status.
#include <unistd.h>

#include <array>
#include <chrono>
#include <filesystem>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "tests/ranks/ranks.hpp"
#include "tests/ranks/usage.hpp"

namespace {

using namespace ranks;
using namespace std::chrono_literals;
using PortName = std::array<char, MPI_MAX_PORT_NAME>;

MPI_Comm parent() {
  MPI_Comm found = MPI_COMM_NULL;
  MPI_Comm_get_parent(&found);
  return found;
}

bool is_child() { return std::getenv("WEFT_PARENT") != nullptr; }

bool is_split() {
  const char* const setting = std::getenv("WEFT_SPLIT_HOST");
  return setting != nullptr && setting != std::string("0");
}

int remote_size_of(MPI_Comm communicator) {
  int size = 0;
  MPI_Comm_remote_size(communicator, &size);
  return size;
}

class Hints {
 public:
  Hints(std::initializer_list<std::pair<const char*, std::string>> entries) {
    MPI_Info_create(&info);
    for (const auto& [key, value] : entries) MPI_Info_set(info, key, value.c_str());
  }
  Hints(const Hints&) = delete;
  ~Hints() { MPI_Info_free(&info); }

  MPI_Info info = MPI_INFO_NULL;
};

// The command that runs just the present test.
struct Self {
  explicit Self(std::vector<std::string> more = {}) : words(std::move(more)) {
    const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
    words.push_back(std::string("--gtest_filter=") + test.test_suite_name() + "." + test.name());
    words.emplace_back("--gtest_brief=1");
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
  }

  std::string program = std::filesystem::read_symlink("/proc/self/exe");
  std::vector<std::string> words;
  std::vector<char*> arguments;
};

MPI_Comm spawn(int count, MPI_Comm parents = MPI_COMM_WORLD, MPI_Info info = MPI_INFO_NULL) {
  Self self;
  MPI_Comm children = MPI_COMM_NULL;
  MPI_Comm_spawn(self.program.c_str(), self.arguments.data(), count, info, size_of(parents) - 1, parents, &children,
                 MPI_ERRCODES_IGNORE);
  return children;
}

MPI_Comm family(int children) { return is_child() ? parent() : spawn(children); }

MPI_Comm merged(MPI_Comm inter, bool high = is_child()) {
  MPI_Comm all = MPI_COMM_NULL;
  MPI_Intercomm_merge(inter, high ? 1 : 0, &all);
  return all;
}

// Every pair talks in both directions, at sizes that take each protocol.
void talk(MPI_Comm all) {
  const int size = size_of(all);
  const int rank = rank_in(all);
  for (const int length : {1, 1000, 30'000, 400'000}) {
    for (int turn = 0; turn < (length == 1 ? 20 : 1) * size; ++turn) {
      const int from = (rank + size - turn % size) % size;
      std::vector<int> sent(length, rank + turn);
      std::vector<int> received(length);
      MPI_Sendrecv(sent.data(), length, MPI_INT, (rank + turn) % size, 0, received.data(), length, MPI_INT, from, 0,
                   all, MPI_STATUS_IGNORE);
      ASSERT_EQ(received, std::vector(length, from + turn));
    }
    std::vector<double> sums(length / 10 + 1, rank);
    MPI_Allreduce(MPI_IN_PLACE, sums.data(), static_cast<int>(sums.size()), MPI_DOUBLE, MPI_SUM, all);
    ASSERT_EQ(sums.back(), size * (size - 1) / 2);
  }
}

void talk_across(MPI_Comm inter, bool high) {
  int others = 0;
  const int one = 1;
  MPI_Allreduce(&one, &others, 1, MPI_INT, MPI_SUM, inter);
  EXPECT_EQ(others, remote_size_of(inter));
  MPI_Comm all = merged(inter, high);
  talk(all);
  MPI_Comm_free(&all);
}

TEST(Spawn, ParentsAndChildrenTalk) {
  MPI_Comm inter = family(3);
  EXPECT_EQ(is_child() ? size_of() : remote_size_of(inter), 3);
  EXPECT_EQ(parent(), is_child() ? inter : MPI_COMM_NULL);
  int* universe = nullptr;
  int found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, static_cast<void*>(&universe), &found);
  EXPECT_GE(*universe, size_of() + (is_child() ? remote_size_of(inter) : 0));
  talk_across(inter, is_child());
  MPI_Comm_disconnect(&inter);
  EXPECT_EQ(parent(), MPI_COMM_NULL);
}

TEST(Spawn, WindowsSpanJobsAndShareMemoryOnOneHost) {
  MPI_Comm inter = family(2);
  MPI_Comm all = merged(inter);
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  EXPECT_EQ(size_of(node), is_split() ? 1 : size_of(all));
  int* shared = nullptr;
  std::vector<int> own(50'000);
  std::array<MPI_Win, 2> windows{};
  MPI_Win_allocate_shared(sizeof(int), sizeof(int), MPI_INFO_NULL, node, static_cast<void*>(&shared), windows.data());
  MPI_Win_create(own.data(), std::ssize(own) * MPI_Aint{sizeof(int)}, sizeof(int), MPI_INFO_NULL, all, &windows[1]);
  *shared = rank_in(node);
  for (const MPI_Win window : windows) MPI_Win_fence(0, window);
  EXPECT_EQ(shared[size_of(node) - 1 - rank_in(node)], size_of(node) - 1);
  const std::vector<int> mine(own.size(), rank_in(all));
  const int length = static_cast<int>(mine.size());
  MPI_Put(mine.data(), length, MPI_INT, (rank_in(all) + 1) % size_of(all), 0, length, MPI_INT, windows[1]);
  for (const MPI_Win window : windows) MPI_Win_fence(0, window);
  EXPECT_EQ(own, std::vector(length, (rank_in(all) + size_of(all) - 1) % size_of(all)));
  for (MPI_Win& window : windows) MPI_Win_free(&window);
  for (MPI_Comm* comm : {&node, &all, &inter}) MPI_Comm_disconnect(comm);
}

TEST(Spawn, JobsWriteOneFileTogether) {
  MPI_Comm inter = family(1);
  MPI_Comm all = merged(inter);
  int owner = getpid();
  MPI_Bcast(&owner, 1, MPI_INT, 0, all);
  const std::string name = testing::TempDir() + "weft-spawned-" + std::to_string(owner);
  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(all, name.c_str(), MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  const int rank = rank_in(all);
  MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  MPI_Barrier(all);
  std::vector<int> read(size_of(all), -1);
  std::vector<int> expected(read.size());
  std::iota(expected.begin(), expected.end(), 0);
  MPI_File_read_at_all(file, 0, read.data(), size_of(all), MPI_INT, MPI_STATUS_IGNORE);
  EXPECT_EQ(read, expected);
  MPI_File_close(&file);
  MPI_Comm_free(&all);
  MPI_Comm_disconnect(&inter);
}

TEST(Spawn, AProgramThatLeansOnBufferingFinishesAcrossJobs) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "the sanitizer's thread counts as the program's, so each extension of credit takes 10 s or more";
#endif
  MPI_Comm inter = family(size_of());
  std::vector<char> data(30'000);
  for (int turn = 0; turn < 200; ++turn) MPI_Send(data.data(), 30'000, MPI_CHAR, rank_in(), turn, inter);
  for (int turn = 0; turn < 200; ++turn)
    MPI_Recv(data.data(), 30'000, MPI_CHAR, rank_in(), turn, inter, MPI_STATUS_IGNORE);
  MPI_Comm_disconnect(&inter);
}

TEST(Spawn, CommunicatorsAcrossJobsNeverMeetThoseWithinOne) {
  MPI_Comm inter = family(1);
  MPI_Comm all = merged(inter);
  std::vector<MPI_Comm> made;
  for (int index = 0; index < 40; ++index) {
    // Each chain uses up its contexts, and so draws new ones.
    for (const MPI_Comm first : {all, MPI_COMM_WORLD}) {
      MPI_Comm_dup(index == 0 ? first : made[made.size() - 2], &made.emplace_back(MPI_COMM_NULL));
    }
  }
  std::vector<int> values(made.size());
  std::iota(values.begin(), values.end(), 0);
  std::vector<MPI_Request> sends(made.size());
  for (const int index : values) {
    MPI_Isend(&values[index], 1, MPI_INT, rank_in(made[index]), 0, made[index], &sends[index]);
  }
  for (int index = static_cast<int>(made.size()); index-- > 0;) {
    int value = -1;
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, made[index], MPI_STATUS_IGNORE);
    EXPECT_EQ(value, index);
    MPI_Wait(&sends[index], MPI_STATUS_IGNORE);
    MPI_Barrier(made[index]);
    MPI_Comm_free(&made[index]);
  }
  MPI_Comm_free(&all);
  MPI_Comm_disconnect(&inter);
}

// Two broods, which only have their parents in common, come together.
TEST(Spawn, JobsThatHaveNotMetAreIntroducedByAThird) {
  const Hints second{{"env", "SECOND_BROOD=1"}};
  const bool is_second = std::getenv("SECOND_BROOD") != nullptr;
  std::vector<MPI_Comm> made{family(2)};
  if (!is_child()) made.push_back(spawn(2, MPI_COMM_WORLD, second.info));
  const MPI_Comm bridge = made.back();
  const MPI_Comm local = is_second ? MPI_COMM_WORLD : made.emplace_back(merged(made[0]));
  MPI_Intercomm_create(local, 0, bridge, 0, 7, &made.emplace_back(MPI_COMM_NULL));
  const MPI_Comm all = made.emplace_back(merged(made.back(), is_second));
  talk(all);
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm_group(all, &group);
  MPI_Comm_create_group(all, group, 0, &made.emplace_back(MPI_COMM_NULL));
  MPI_Group_free(&group);
  MPI_Barrier(made.back());
  for (; !made.empty(); made.pop_back()) MPI_Comm_disconnect(&made.back());
}

TEST(Spawn, EachProgramGetsItsArgumentsAndHints) {
  const std::string long_word(20'000, 'x');
  if (is_child()) {
    const std::vector<std::string> words = testing::internal::GetArgvs();
    const bool first = rank_in() < 2;
    EXPECT_EQ(size_of(), 3);
    EXPECT_EQ(std::vector(words.begin() + 1, words.begin() + 3),
              (first ? std::vector<std::string>{":", "-n $a 'b"} : std::vector<std::string>{"", long_word}));
    int* application = nullptr;
    int found = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, static_cast<void*>(&application), &found);
    EXPECT_EQ(*application, first ? 0 : 9);
    EXPECT_TRUE(first || std::filesystem::current_path() == "/dev");
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm_get_errhandler(parent(), &handler);
    EXPECT_EQ(handler, first ? MPI_ERRORS_ARE_FATAL : MPI_ERRORS_RETURN);
    return;
  }
  Self one({":", "-n $a 'b"});
  Self other({"", long_word});
  const Hints soft{{"soft", "9:0:-7,1"}};
  const Hints placed{{"wdir", "/dev"}, {"appnum", "9"}, {"mpi_initial_errhandler", "mpi_errors_return"}};
  std::array commands{one.program.data(), other.program.data()};
  std::array arguments{one.arguments.data(), other.arguments.data()};
  std::array codes{-1, -1, -1, -1, -1};
  MPI_Comm children = MPI_COMM_NULL;
  MPI_Comm_spawn_multiple(2, commands.data(), arguments.data(), std::array{3, 1}.data(),
                          std::array{soft.info, placed.info}.data(), 0, MPI_COMM_WORLD, &children, codes.data());
  EXPECT_EQ(codes, (std::array<int, 5>{MPI_SUCCESS, MPI_SUCCESS, MPI_ERR_SPAWN, MPI_SUCCESS, -1}));
  MPI_Comm_free(&children);
}

TEST(Spawn, AFalseStartIsAnErrorOnAllParents) {
  const ErrorsReturn errors_return;
  for (const char* command : {"/no/such/program", "true", "false"}) {
    MPI_Comm children = MPI_COMM_NULL;
    std::array codes{0, 0};
    EXPECT_EQ(MPI_Comm_spawn(command, MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children, codes.data()),
              MPI_ERR_SPAWN);
    EXPECT_EQ(codes[1], MPI_ERR_SPAWN);
  }
  MPI_Comm children = MPI_COMM_NULL;
  EXPECT_EQ(MPI_Comm_spawn(nullptr, nullptr, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children, nullptr), MPI_ERR_ARG);
  EXPECT_EQ(MPI_Comm_spawn("true", nullptr, 1, Hints{{"soft", "1:x"}}.info, 0, MPI_COMM_WORLD, &children, nullptr),
            MPI_ERR_INFO_VALUE);
}

TEST(Spawn, ThreadsSpawnAtOnce) {
  const auto greet = [](MPI_Comm inter) {
    talk_across(inter, is_child());
    MPI_Comm_disconnect(&inter);
  };
  if (is_child()) return greet(parent());
  std::vector<std::jthread> threads;
  for (int index = 0; index < (rank_in() == 0 ? 3 : 0); ++index) {
    MPI_Comm own = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_SELF, &own);
    threads.emplace_back([=]() mutable {
      greet(spawn(1, own));
      MPI_Comm_free(&own);
    });
  }
}

// WEFT_TEST_SPAWN_CYCLES makes it longer.
TEST(Spawn, CyclesLeakNothing) {
  const auto cycle = [] {
    MPI_Comm inter = is_child() ? parent() : spawn(1, MPI_COMM_SELF);
    // Enough to take a ring, of which there are fewer than cycles. The last message is never received.
    for (int turn = 0, value = 0; turn < 20; ++turn) {
      MPI_Sendrecv_replace(&value, 1, MPI_INT, 0, 0, 0, 0, inter, MPI_STATUS_IGNORE);
    }
    if (is_child()) MPI_Send(nullptr, 0, MPI_INT, 0, 1, inter);
    MPI_Comm_disconnect(&inter);
  };
  if (is_child()) return cycle();
  if (rank_in() != 0) return;
  const char* const wanted = std::getenv("WEFT_TEST_SPAWN_CYCLES");
  const long cycles = wanted != nullptr ? std::strtol(wanted, nullptr, 10) : 30;
  // Guests are forgotten a little after they have ended.
  const auto settle = [](const Usage& former, long allowance) {
    const auto is_back = [&](const Usage& now) {
      return now.segments <= former.segments && now.descriptors <= former.descriptors &&
             now.heap - former.heap < allowance;
    };
    for (int tries = 0; tries < 1000 && !is_back(Usage()); ++tries) std::this_thread::sleep_for(10ms);
    return Usage();
  };
  // Each lane makes some things once.
  for (int warming = 0; warming < 16; ++warming) cycle();
  std::this_thread::sleep_for(300ms);
  const Usage before;
  for (long done = 0; done < cycles; ++done) cycle();
  constexpr long allowance = 24 << 10;
  const Usage after = settle(before, allowance);
  EXPECT_LE(after.descriptors, before.descriptors);
  EXPECT_LE(after.segments, before.segments);
  EXPECT_LT(after.heap - before.heap, allowance);
}

TEST(Ports, TwoJobsConnectAgainAndAgainByAServiceName) {
  MPI_Comm inter = family(2);
  int server = getpid();
  MPI_Bcast(&server, 1, MPI_INT, is_child() ? 0 : rank_in() == 0 ? MPI_ROOT : MPI_PROC_NULL, inter);
  const std::string service = "a service/of " + std::to_string(server);
  PortName port{};
  if (!is_child() && rank_in() == 0) {
    MPI_Open_port(MPI_INFO_NULL, port.data());
    MPI_Publish_name(service.c_str(), MPI_INFO_NULL, port.data());
  }
  MPI_Comm_disconnect(&inter);
  if (is_child()) MPI_Lookup_name(service.c_str(), MPI_INFO_NULL, port.data());
  for (int round = 0; round < 3; ++round) {
    (is_child() ? MPI_Comm_connect : MPI_Comm_accept)(port.data(), MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
    talk_across(inter, is_child());
    MPI_Comm_disconnect(&inter);
  }
  if (is_child() || rank_in() != 0) return;
  MPI_Unpublish_name(service.c_str(), MPI_INFO_NULL, port.data());
  MPI_Close_port(port.data());
}

TEST(Ports, TwoHalvesOfOneJobConnect) {
  if (size_of() < 2) return;
  PortName port{};
  if (rank_in() == 0) MPI_Open_port(MPI_INFO_NULL, port.data());
  MPI_Bcast(port.data(), port.size(), MPI_CHAR, 0, MPI_COMM_WORLD);
  const bool calls = rank_in() % 2 == 1;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm inter = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, calls ? 1 : 0, 0, &half);
  (calls ? MPI_Comm_connect : MPI_Comm_accept)(port.data(), MPI_INFO_NULL, 0, half, &inter);
  talk_across(inter, calls);
  MPI_Comm_disconnect(&inter);
  MPI_Comm_free(&half);
  if (rank_in() == 0) MPI_Close_port(port.data());
}

TEST(Ports, MistakesAreRefused) {
  const ErrorsReturn errors_return;
  const std::string service = "mistaken " + std::to_string(getpid());
  PortName port{};
  PortName found{};
  MPI_Comm inter = MPI_COMM_NULL;
  EXPECT_EQ(MPI_Comm_connect("host:27", MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter), MPI_ERR_PORT);
  EXPECT_EQ(MPI_Comm_join(-1, &inter), MPI_ERR_ARG);
  MPI_Open_port(MPI_INFO_NULL, port.data());
  EXPECT_EQ(MPI_Comm_connect(port.data(), Hints{{"timeout", "0.01"}}.info, 0, MPI_COMM_SELF, &inter), MPI_ERR_PORT);
  EXPECT_EQ(MPI_Lookup_name(service.c_str(), MPI_INFO_NULL, found.data()), MPI_ERR_NAME);
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(MPI_Publish_name(service.c_str(), MPI_INFO_NULL, port.data()), MPI_SUCCESS);
    EXPECT_EQ(MPI_Publish_name(service.c_str(), MPI_INFO_NULL, "another"), MPI_ERR_SERVICE);
    EXPECT_EQ(MPI_Unpublish_name(service.c_str(), MPI_INFO_NULL, "another"), MPI_ERR_SERVICE);
    EXPECT_EQ(MPI_Unpublish_name(service.c_str(), MPI_INFO_NULL, port.data()), MPI_SUCCESS);
    EXPECT_EQ(MPI_Lookup_name(service.c_str(), MPI_INFO_NULL, found.data()), MPI_ERR_NAME);
  }
  // The caller that lost patience is passed over, so this waits until the port is closed.
  std::thread accepting(
      [&] { EXPECT_EQ(MPI_Comm_accept(port.data(), MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter), MPI_ERR_PORT); });
  std::this_thread::sleep_for(10ms);
  EXPECT_EQ(MPI_Close_port(port.data()), MPI_SUCCESS);
  accepting.join();
  EXPECT_EQ(MPI_Comm_connect(port.data(), MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter), MPI_ERR_PORT);
  EXPECT_EQ(MPI_Close_port(port.data()), MPI_ERR_PORT);
}

}  // namespace

// Checked collectives for tests that swap their plugins. It prints "ready" once it is under way, and goes on until the
// file GO exists.
//   collectives GO busy        all three forms in flight at once, on communicators that come and go
//   collectives GO ahead       rank 0 has begun many that the others begin only once GO exists
//   collectives GO many COUNT  COUNT communicators, each used enough for a mover
#include <mpi.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string_view>
#include <vector>

namespace {

const char* go_file;
int rank;
int size;

void check(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "rank %d: wrong %s\n", rank, what);
  MPI_Abort(MPI_COMM_WORLD, 2);
}

void say_ready() {
  if (rank == 0) std::puts("ready");
  std::fflush(stdout);
}

void wait_for_go() {
  while (access(go_file, F_OK) != 0) usleep(1000);
}

bool all_may_go() {
  int go = access(go_file, F_OK) == 0 ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &go, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  return go != 0;
}

long sum_of(long round) { return size * round + size * (size - 1) / 2; }

void sum_on(MPI_Comm communicator, long round) {
  long value = round + rank;
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_LONG, MPI_SUM, communicator);
  check(value == sum_of(round), "sum");
}

void busy() {
  std::vector<double> terms(5000);
  for (std::size_t index = 0; index < terms.size(); ++index) terms[index] = 1.0 / static_cast<double>(index + rank + 3);
  std::vector<double> first_bits(terms.size());
  MPI_Allreduce(terms.data(), first_bits.data(), 5000, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  std::vector<double> bits(terms.size());
  long operand = 0;
  long total = 0;
  std::array<MPI_Request, 2> lasting{};
  MPI_Allreduce_init(terms.data(), bits.data(), 5000, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL,
                     lasting.data());
  MPI_Allreduce_init(&operand, &total, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &lasting[1]);
  say_ready();
  for (long round = 0; !all_may_go(); ++round) {
    operand = round + rank;
    for (const int index : {0, 1}) MPI_Start(&lasting[(index + rank) % 2]);
    std::array<long, 10> values{};
    std::array<MPI_Request, values.size()> requests{};
    for (std::size_t index = 0; index < values.size(); ++index) {
      values[index] = rank == round % size ? round + static_cast<long>(index) : -1;
      MPI_Ibcast(&values[index], 1, MPI_LONG, static_cast<int>(round % size), MPI_COMM_WORLD, &requests[index]);
    }
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    for (int use = 0; use < (round % 50 == 0 ? 40 : 1); ++use) sum_on(copy, round);
    MPI_Comm_free(&copy);
    if (round % size == rank) usleep(200);
    MPI_Waitall(requests.size(), requests.data(), MPI_STATUSES_IGNORE);
    MPI_Waitall(lasting.size(), lasting.data(), MPI_STATUSES_IGNORE);
    for (std::size_t index = 0; index < values.size(); ++index) {
      check(values[index] == round + static_cast<long>(index), "broadcast");
    }
    check(total == sum_of(round) && bits == first_bits, "persistent sum");
  }
  for (MPI_Request& request : lasting) MPI_Request_free(&request);
}

void ahead() {
  MPI_Comm freed = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &freed);
  for (int round = 0; round < 50; ++round) sum_on(MPI_COMM_WORLD, round);
  if (rank != 0) wait_for_go();
  int value = rank == 0 ? 7 : 0;
  MPI_Bcast(&value, 1, MPI_INT, 0, freed);
  check(value == 7, "broadcast");
  MPI_Comm_free(&freed);
  std::vector<long> values(2000);
  std::iota(values.begin(), values.end(), rank);
  std::vector<MPI_Request> requests(values.size());
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (index == values.size() / 2) {
      say_ready();
      wait_for_go();
    }
    MPI_Iallreduce(MPI_IN_PLACE, &values[index], 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD, &requests[index]);
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  for (std::size_t index = 0; index < values.size(); ++index) {
    check(values[index] == sum_of(static_cast<long>(index)), "sum");
  }
}

void many(int count) {
  std::vector<MPI_Comm> copies(count);
  const auto use_all = [&] {
    for (MPI_Comm copy : copies) {
      for (int round = 0; round < 34; ++round) sum_on(copy, round);
    }
  };
  for (MPI_Comm& copy : copies) MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  use_all();
  say_ready();
  wait_for_go();
  use_all();
  for (MPI_Comm& copy : copies) MPI_Comm_free(&copy);
}

}  // namespace

int main(int /*argc*/, char** argv) {
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  go_file = argv[1];
  const std::string_view mode = argv[2];
  if (mode == "busy") busy();
  if (mode == "ahead") ahead();
  if (mode == "many") many(std::atoi(argv[3]));
  MPI_Finalize();
}

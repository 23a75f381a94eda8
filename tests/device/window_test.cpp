// Windows and files whose data is on a device, and what happens when the program resets that.
#include <random>

#include "tests/device/devices.hpp"
#include "tests/ranks/files.hpp"

namespace devices {
namespace {

using ranks::block;
using ranks::spaced;

constexpr int long_count = 20'001;

// Each rank works on the next one's window.
class Windows : public testing::TestWithParam<std::tuple<Place, bool>> {
 protected:
  Windows() {
    if (!std::get<bool>(GetParam())) {
      MPI_Win_create(memory, static_cast<MPI_Aint>(memory.bytes()), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
      return;
    }
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_attach(window, memory, static_cast<MPI_Aint>(memory.bytes()));
    MPI_Aint own = 0;
    MPI_Get_address(memory, &own);
    MPI_Allgather(&own, 1, MPI_AINT, bases.data(), 1, MPI_AINT, MPI_COMM_WORLD);
  }
  ~Windows() override { MPI_Win_free(&window); }

  void in_epoch(bool passive, auto body) {
    MPI_Barrier(MPI_COMM_WORLD);
    passive ? MPI_Win_lock_all(0, window) : MPI_Win_fence(0, window);
    body();
    passive ? MPI_Win_unlock_all(window) : MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Barrier(MPI_COMM_WORLD);
  }

  const int rank = ranks::rank_in();
  const int size = ranks::size_of();
  const int next = (rank + 1) % size;
  const int previous = (rank + size - 1) % size;
  const ranks::Type spaced_int = ranks::spaced_int();
  Array<int> memory{unset(2 * long_count), std::get<Place>(GetParam())};
  std::vector<MPI_Aint> bases = std::vector<MPI_Aint>(size);
  MPI_Win window = MPI_WIN_NULL;
};

INSTANTIATE_TEST_SUITE_P(, Windows,
                         testing::Combine(testing::Values(on_host, on_device, Flavour::managed), testing::Bool()));

TEST_P(Windows, PutGetAndAccumulate) {
  std::mt19937 random(rank);
  for (int round = 0; round < 12; ++round) {
    const int count = std::array{1, 3'000, long_count}[round % 3];
    const bool passive = round % 2 == 0;
    const bool gaps = round >= 6;
    MPI_Datatype there = gaps ? spaced_int : MPI_INT;
    const auto filling = [&](const Ints& values) {
      Ints all = gaps ? spaced(values) : values;
      all.resize(2 * long_count, -1);
      return all;
    };
    const Ints values = block(rank, round, count);
    const Array from(values, places[random() % places.size()]);
    const Array fetched(unset(2 * count), places[random() % places.size()]);
    memory.set(unset(2 * long_count));
    in_epoch(passive, [&] { MPI_Put(from, count, MPI_INT, next, bases[next], count, there, window); });
    EXPECT_HOLDS(memory, filling(block(previous, round, count))) << "round " << round;

    const Array zeros(Ints(count, 0), places[random() % places.size()]);
    in_epoch(passive, [&] {
      MPI_Get_accumulate(zeros, count, MPI_INT, fetched, count, spaced_int, next, bases[next], count, there, MPI_PROD,
                         window);
      MPI_Accumulate(from, count, MPI_INT, next, bases[next], count, there, MPI_SUM, window);
      MPI_Accumulate(from, count, MPI_INT, next, bases[next], count, there, MPI_BXOR, window);
    });
    EXPECT_HOLDS(fetched, spaced(values)) << "round " << round;
    in_epoch(passive, [&] { MPI_Get(from, count, MPI_INT, next, bases[next], count, there, window); });
    EXPECT_HOLDS(from, Ints(count, 0)) << "round " << round;
  }
}

TEST_P(Windows, AtomicsOfAllRanksMeetInOneWord) {
  const Array operands(Ints{1, rank, -1});
  const Array results(unset(2));
  in_epoch(true, [&] {
    for (int round = 0; round < 10; ++round) {
      MPI_Fetch_and_op(operands, results, MPI_INT, 0, bases[0], MPI_SUM, window);
      MPI_Win_flush(0, window);
    }
    MPI_Compare_and_swap(operands + 1, operands + 2, results + 1, MPI_INT, 0, bases[0] + MPI_Aint{sizeof(int)}, window);
  });
  Ints words = memory.get();
  MPI_Bcast(words.data(), 2, MPI_INT, 0, MPI_COMM_WORLD);
  EXPECT_EQ(words[0], 10 * size - 1);
  EXPECT_GE(results.get()[0], 8);
  EXPECT_EQ(results.get()[1], words[1] == rank ? -1 : words[1]);
}

TEST(MappedWindows, TakeOperandsAndResultsOnADevice) {
  const int next = (ranks::rank_in() + 1) % ranks::size_of();
  int* memory = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate(4 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
  const Array operands(Ints{5, 6, 7});
  const Array results(unset(5));
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window);
  for (int round = 0; round < 2; ++round) {
    MPI_Put(operands, 3, MPI_INT, next, 0, 3, MPI_INT, window);
    MPI_Win_flush(next, window);
    MPI_Accumulate(operands, 1, MPI_INT, next, 0, 1, MPI_INT, MPI_SUM, window);
    MPI_Fetch_and_op(operands, results, MPI_INT, next, 1, MPI_SUM, window);
    MPI_Compare_and_swap(operands, operands + 2, results + 1, MPI_INT, next, 2, window);
    MPI_Win_flush(next, window);
    MPI_Get(results + 2, 3, MPI_INT, next, 0, 3, MPI_INT, window);
    MPI_Win_flush(next, window);
  }
  MPI_Win_unlock(next, window);
  EXPECT_HOLDS(results, Ints{6, 7, 10, 11, 5});
  MPI_Win_free(&window);
}

using Files = files::FileTest;

TEST_F(Files, AreWrittenFromAndReadToADevice) {
  const ranks::Type spaced_int = ranks::spaced_int();
  const ranks::Type interleaved(MPI_Type_create_resized, MPI_INT, 0, size * MPI_Aint{sizeof(int)});
  MPI_File_open(MPI_COMM_WORLD, path.c_str(), files::anew, MPI_INFO_NULL, &file);
  int round = 0;
  for (const char* representation : {"native", "external32"}) {
    for (const bool together : {false, true}) {
      const Ints values = block(rank, ++round, long_count);
      const Array from(together ? values : spaced(values));
      const Array to(unset(together ? 2 * long_count : long_count));
      MPI_Datatype from_type = together ? MPI_INT : MPI_Datatype{spaced_int};
      MPI_Datatype to_type = together ? MPI_Datatype{spaced_int} : MPI_INT;
      MPI_File_set_view(file, rank * MPI_Offset{sizeof(int)} * (together ? 1 : long_count), MPI_INT,
                        together ? MPI_Datatype{interleaved} : MPI_INT, representation, MPI_INFO_NULL);
      (together ? MPI_File_write_all : MPI_File_write)(file, from, long_count, from_type, MPI_STATUS_IGNORE);
      MPI_Request request = MPI_REQUEST_NULL;
      (together ? MPI_File_iread_at_all : MPI_File_iread_at)(file, 0, to, long_count, to_type, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      EXPECT_HOLDS(to, together ? spaced(values) : values) << representation;
    }
  }
}

// It comes last: another rank may still have this one's memory mapped, as it would in a program that did this.
TEST(Reset, NothingOfTheFormerContextIsUsedAgain) {
  const int rank = ranks::rank_in();
  const int size = ranks::size_of();
  const ranks::Type spaced_int = ranks::spaced_int();
  for (int round = 0; round < 2; ++round) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (round > 0) NEEDS(the_gpu().reset());
    const Array data(spaced(Ints(long_count, rank)));
    const Array flat(Ints(long_count, rank));
    MPI_Allreduce(MPI_IN_PLACE, data, long_count, spaced_int, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, flat, long_count, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    EXPECT_HOLDS(data, spaced(Ints(long_count, size - 1)));
    EXPECT_HOLDS(flat, Ints(long_count, size - 1));
  }
}

}  // namespace
}  // namespace devices

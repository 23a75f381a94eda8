// Windows as objects, the memory behind them, and what they refuse.
#include <array>
#include <cstring>
#include <filesystem>
#include <numeric>
#include <string>

#include "tests/ranks/windows.hpp"

namespace ranks {
namespace {

template <class Value>
Value attribute(MPI_Win window, int key) {
  void* value = nullptr;
  int found = 0;
  MPI_Win_get_attr(window, key, &value, &found);
  EXPECT_EQ(found, 1);
  if constexpr (std::is_pointer_v<Value>) {
    return static_cast<Value>(value);
  } else {
    return *static_cast<Value*>(value);
  }
}

std::string hint(MPI_Win window, const char* key) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Win_get_info(window, &info);
  std::array<char, 64> value{};
  int room = value.size();
  int found = 0;
  MPI_Info_get_string(info, key, &room, value.data(), &found);
  MPI_Info_free(&info);
  return value.data();
}

struct Hints {
  Hints(std::initializer_list<std::pair<const char*, const char*>> entries) {
    MPI_Info_create(&info);
    for (const auto& [key, value] : entries) MPI_Info_set(info, key, value);
  }
  Hints(const Hints&) = delete;
  ~Hints() { MPI_Info_free(&info); }

  MPI_Info info = MPI_INFO_NULL;
};

struct Part {
  Part(MPI_Win window, int rank) { MPI_Win_shared_query(window, rank, &size, &unit, &base); }

  MPI_Aint size = -1;
  int unit = -1;
  char* base = nullptr;
};

TEST(Window, TellsOfItself) {
  char* base = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  const Hints first{
      {"mpi_minimum_memory_alignment", "8192"}, {"accumulate_ordering", "raw,waw"}, {"no_locks", "maybe"}};
  MPI_Win_allocate(24, 3, first.info, MPI_COMM_WORLD, &base, &window);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(base) % 8192, 0U);
  EXPECT_EQ(attribute<char*>(window, MPI_WIN_BASE), base);
  EXPECT_EQ(attribute<MPI_Aint>(window, MPI_WIN_SIZE), 24);
  EXPECT_EQ(attribute<int>(window, MPI_WIN_DISP_UNIT), 3);
  EXPECT_EQ(attribute<int>(window, MPI_WIN_CREATE_FLAVOR), MPI_WIN_FLAVOR_ALLOCATE);
  EXPECT_EQ(attribute<int>(window, MPI_WIN_MODEL), MPI_WIN_UNIFIED);
  EXPECT_EQ(MPI_Win_fromint(MPI_Win_toint(window)), window);

  MPI_Win_set_info(window,
                   Hints{{"accumulate_ops", "same_op"}, {"accumulate_ordering", "raw,"}, {"same_size", "true"}}.info);
  EXPECT_EQ(hint(window, "accumulate_ordering"), "raw,waw");
  EXPECT_EQ(hint(window, "accumulate_ops"), "same_op");
  EXPECT_EQ(hint(window, "no_locks"), "false");
  EXPECT_EQ(hint(window, "same_size"), "false");

  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = 0;
  MPI_Win_set_name(window, "bay");
  MPI_Win_get_name(window, name.data(), &length);
  EXPECT_STREQ(name.data(), "bay");

  int key = MPI_KEYVAL_INVALID;
  int deletions = 0;
  const auto count = [](MPI_Win, int, void* value, void*) { return ++*static_cast<int*>(value) * 0; };
  MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count, &key, nullptr);
  MPI_Win_set_attr(window, key, &deletions);
  MPI_Win_delete_attr(window, key);
  MPI_Win_set_attr(window, key, &deletions);
  EXPECT_EQ(attribute<int*>(window, key), &deletions);
  MPI_Win_free_keyval(&key);
  MPI_Win_free(&window);
  EXPECT_EQ(deletions, 2);
  EXPECT_EQ(window, MPI_WIN_NULL);
}

std::vector<std::pair<MPI_Win, int>> raised;

void record_error(MPI_Win* window, int* code, ...) { raised.emplace_back(*window, *code); }

TEST(Window, TakesATargetTypeWhoseDescriptionAloneCongests) {
  constexpr long blocks = 200000;
  const Numbers numbers(Make::created, 3 * blocks);
  std::vector<int> places(blocks);
  for (long block = 0; block < blocks; ++block) places[block] = static_cast<int>(3 * block + block * block % 7 % 2);
  MPI_Datatype scattered = MPI_DATATYPE_NULL;
  MPI_Type_indexed(blocks, std::vector<int>(blocks, 1).data(), places.data(), MPI_INT64_T, &scattered);
  MPI_Type_commit(&scattered);
  const std::vector<Number> ones(blocks, 1);
  MPI_Win_fence(0, numbers.window);
  MPI_Accumulate(ones.data(), blocks, MPI_INT64_T, numbers.next(), 0, 1, scattered, MPI_SUM, numbers.window);
  MPI_Win_fence(0, numbers.window);
  MPI_Type_free(&scattered);
  EXPECT_TRUE(std::ranges::all_of(places, [&](int place) { return numbers.data[place] == 1; }));
  EXPECT_EQ(std::count(numbers.data, numbers.data + 3 * blocks, 0), 2 * blocks);
}

TEST(Window, RunsItsOwnErrorHandler) {
  const Numbers numbers(Make::created, 1);
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Win_create_errhandler(record_error, &handler);
  MPI_Win_set_errhandler(numbers.window, handler);
  MPI_Errhandler_free(&handler);
  MPI_Win_complete(numbers.window);
  MPI_Win_call_errhandler(numbers.window, MPI_ERR_OTHER);
  EXPECT_EQ(raised, (decltype(raised){{numbers.window, MPI_ERR_RMA_SYNC}, {numbers.window, MPI_ERR_OTHER}}));
}

TEST(Window, SharedPartsFollowEachOtherUnlessScattered) {
  const Numbers node(Make::shared, 0);
  for (const char* scattered : {"false", "true"}) {
    char* base = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_allocate_shared(MPI_Aint{3} * node.rank, 1 + node.rank, Hints{{"alloc_shared_noncontig", scattered}}.info,
                            node.comm, &base, &window);
    std::fill_n(base, 3 * node.rank, node.rank);
    MPI_Win_fence(0, window);
    for (int rank = 1; rank < node.size; ++rank) {
      const Part part(window, rank);
      EXPECT_EQ(part.unit, 1 + rank);
      EXPECT_EQ(std::count(part.base, part.base + part.size, rank), 3 * rank);
      if (rank == 1) continue;
      const Part before(window, rank - 1);
      EXPECT_EQ(before.base + before.size == part.base, scattered[0] == 'f');
    }
    EXPECT_EQ(Part(window, 0).base == nullptr, scattered[0] == 't');
    EXPECT_EQ(Part(window, MPI_PROC_NULL).size, node.size > 1 ? 3 : 0);
    MPI_Win_free(&window);
  }
}

TEST(Window, ShowsTheMemoryOfNeighboursThatIsFromMpi) {
  const Numbers numbers(Make::mixed, 1);
  numbers.data[0] = numbers.rank;
  MPI_Win_fence(0, numbers.window);
  for (int rank = 0; rank < numbers.size; ++rank) {
    const Part part(numbers.window, rank);
    const bool near = rank / ranks_per_node() == numbers.rank / ranks_per_node();
    EXPECT_EQ(part.size, rank == numbers.rank || (near && rank % 2 == 0) ? 8 * (1 + rank) : 0);
    EXPECT_TRUE(part.size == 0 || *part.base == rank);
  }
}

TEST(Window, TheNullRankStandsForTheFirstWithMemoryOnAnyNode) {
  const int rank = rank_in();
  for (int first = 0; first < size_of(); ++first) {
    char* base = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_allocate(rank < first ? 0 : 10 + rank, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    const bool near = first / ranks_per_node() == rank / ranks_per_node();
    const Part part(window, MPI_PROC_NULL);
    EXPECT_EQ(part.size, near ? 10 + first : 0);
    EXPECT_EQ(part.base, Part(window, first).base);
    MPI_Win_free(&window);
  }
}

TEST(Window, TakesASweepOfPutsAndGetsThatOutgrowsTheCaches) {
  constexpr int piece = 100'003;
  constexpr int count = 18 * piece;
  const Numbers numbers(Make::allocated, count);
  std::vector<Number> sent(count);
  std::iota(sent.begin(), sent.end(), Number{numbers.rank} * count);
  std::vector<Number> fetched(count);
  const int target = numbers.next();
  MPI_Win_lock(MPI_LOCK_SHARED, target, 0, numbers.window);
  for (int at = 0; at < count; at += piece) {
    MPI_Put(&sent[at], piece, MPI_INT64_T, target, at, piece, MPI_INT64_T, numbers.window);
  }
  MPI_Win_flush(target, numbers.window);
  for (int at = 0; at < count; at += piece) {
    MPI_Get(&fetched[at], piece, MPI_INT64_T, target, at, piece, MPI_INT64_T, numbers.window);
  }
  MPI_Win_unlock(target, numbers.window);
  EXPECT_TRUE(fetched == sent);
}

TEST(Window, CanBeEmpty) {
  for (const Make make : {Make::created, Make::allocated, Make::shared, Make::dynamic}) {
    const Numbers numbers(make, 0);
    MPI_Win_fence(0, numbers.window);
    EXPECT_EQ(MPI_Put(nullptr, 0, MPI_INT, numbers.next(), 0, 0, MPI_INT, numbers.window), MPI_SUCCESS);
    MPI_Win_fence(0, numbers.window);
  }
}

TEST(Window, AccumulatesPairsWithGapsAndWideNumbers) {
  struct Pair {
    short value;
    int index;
  };
  struct Memory {
    long double sum;
    std::array<Pair, 3000> pairs;
  };
  const Numbers numbers(Make::mixed, sizeof(Memory) / 8);
  const int last = numbers.size - 1;
  Memory own{0.5L, {}};
  own.pairs.fill({static_cast<short>(1 + numbers.rank), numbers.rank});
  MPI_Win_fence(0, numbers.window);
  for (int rank = 0; rank <= last; ++rank) {
    MPI_Accumulate(&own.sum, 1, MPI_LONG_DOUBLE, rank, 0, 1, MPI_LONG_DOUBLE, MPI_SUM, numbers.window);
    MPI_Accumulate(own.pairs.data(), 3000, MPI_SHORT_INT, rank, numbers.at(rank, offsetof(Memory, pairs) / 8), 3000,
                   MPI_SHORT_INT, MPI_MAXLOC, numbers.window);
  }
  MPI_Win_fence(0, numbers.window);
  std::memcpy(&own, numbers.data, sizeof own);
  EXPECT_EQ(own.sum, 0.5L * numbers.size);
  EXPECT_TRUE(std::ranges::all_of(own.pairs, [&](Pair pair) { return pair.value == 1 + last && pair.index == last; }));
}

TEST(Window, FetchesAllOfATargetThatIsLongerThanTheOperand) {
  const Numbers numbers(Make::created, 3);
  std::fill_n(numbers.data, 3, 7);
  const Number one = 1;
  std::array<Number, 3> former{};
  MPI_Win_fence(0, numbers.window);
  MPI_Get_accumulate(&one, 1, MPI_INT64_T, former.data(), 3, MPI_INT64_T, numbers.next(), 0, 3, MPI_INT64_T, MPI_SUM,
                     numbers.window);
  MPI_Win_fence(0, numbers.window);
  EXPECT_EQ(former, (std::array<Number, 3>{7, 7, 7}));
  EXPECT_EQ(numbers.data[0] * 10 + numbers.data[1], 87);
}

TEST(DynamicWindow, TakesOneDatatypeAcrossRegionsAndRefusesWhatIsDetached) {
  const Numbers numbers(Make::dynamic, 1);
  MPI_Win_set_errhandler(numbers.window, MPI_ERRORS_RETURN);
  std::vector<Number> far(20'000);
  const auto far_size = static_cast<MPI_Aint>(8 * far.size());
  ordered_by_peers(far.data(), far_size);
  MPI_Win_attach(numbers.window, far.data(), far_size);
  EXPECT_EQ(MPI_Win_attach(numbers.window, &far[5], 8), MPI_ERR_RMA_ATTACH);
  std::array<MPI_Aint, 2> addresses{};
  MPI_Get_address(far.data(), addresses.data());
  MPI_Sendrecv_replace(addresses.data(), 1, MPI_AINT, numbers.previous(), 0, numbers.next(), 0, numbers.comm,
                       MPI_STATUS_IGNORE);
  addresses[1] = numbers.at(numbers.next());
  MPI_Datatype both = MPI_DATATYPE_NULL;
  MPI_Type_create_hindexed_block(2, 1, addresses.data(), MPI_INT64_T, &both);
  MPI_Type_commit(&both);
  std::vector<Number> values(far.size(), 4);
  MPI_Win_fence(0, numbers.window);
  MPI_Put(values.data(), 1, MPI_INT64_T, numbers.next(), addresses[0] + 8, 1, MPI_INT64_T, numbers.window);
  MPI_Put(values.data(), 2, MPI_INT64_T, numbers.next(), 0, 1, both, numbers.window);
  EXPECT_EQ(MPI_Win_fence(0, numbers.window), MPI_SUCCESS);
  EXPECT_EQ(far[0] + far[1] + numbers.data[0], 12);
  MPI_Type_free(&both);

  MPI_Win_detach(numbers.window, far.data());
  EXPECT_EQ(MPI_Win_detach(numbers.window, far.data()), MPI_ERR_RMA_ATTACH);
  MPI_Barrier(numbers.comm);
  std::ranges::fill(values, 9);
  MPI_Win_lock_all(0, numbers.window);
  for (const int count : {1, 20'000}) {
    MPI_Put(values.data(), count, MPI_INT64_T, numbers.next(), addresses[0], count, MPI_INT64_T, numbers.window);
    EXPECT_EQ(MPI_Win_flush(numbers.next(), numbers.window), MPI_ERR_RMA_RANGE);
    MPI_Get(values.data(), count, MPI_INT64_T, numbers.next(), addresses[0], count, MPI_INT64_T, numbers.window);
    EXPECT_EQ(MPI_Win_flush(numbers.next(), numbers.window), MPI_ERR_RMA_RANGE);
  }
  EXPECT_EQ(MPI_Win_unlock_all(numbers.window), MPI_SUCCESS);
  MPI_Barrier(numbers.comm);
  EXPECT_EQ(far[0], 4);
}

TEST(WindowRefuses, BadArgumentsOfANewOne) {
  const ErrorsReturn errors_return;
  void* base = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  EXPECT_EQ(MPI_Win_create(&base, -1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window), MPI_ERR_SIZE);
  EXPECT_EQ(MPI_Win_create(&base, 8, 0, MPI_INFO_NULL, MPI_COMM_WORLD, &window), MPI_ERR_DISP);
  const MPI_Aint size = rank_in() == size_of() - 1 ? MPI_Aint{1} << 55 : 8;
  EXPECT_EQ(MPI_Win_allocate(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window), MPI_ERR_NO_MEM);
  EXPECT_EQ(MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window),
            ranks_per_node() < size_of() ? MPI_ERR_RMA_SHARED : MPI_ERR_NO_MEM);
  EXPECT_EQ(MPI_Win_fence(0, window), MPI_ERR_WIN);
}

TEST(WindowRefuses, BadOperations) {
  const Numbers numbers(Make::mixed, 4);
  MPI_Win window = numbers.window;
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  const int to = numbers.next();
  const MPI_Aint last = numbers.at(to, 3 + to);
  std::array<Number, 2> two{};
  MPI_Datatype backwards = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 1, -1, MPI_INT64_T, &backwards);
  MPI_Type_commit(&backwards);
  MPI_Win_fence(0, window);
  EXPECT_EQ(MPI_Get(&two, 1, MPI_INT64_T, to, last, 1, MPI_INT64_T, window), MPI_SUCCESS);
  EXPECT_EQ(MPI_Put(&two, 2, MPI_INT64_T, to, last, 2, MPI_INT64_T, window), MPI_ERR_RMA_RANGE);
  EXPECT_EQ(MPI_Put(&two, 2, MPI_INT64_T, to, 0, 1, backwards, window), MPI_ERR_RMA_RANGE);
  EXPECT_EQ(MPI_Put(&two, 1, MPI_INT64_T, to, MPI_Aint{1} << 62, 1, MPI_INT64_T, window), MPI_ERR_RMA_RANGE);
  EXPECT_EQ(MPI_Fetch_and_op(&two, &two[1], MPI_INT64_T, to, last + 1, MPI_SUM, window), MPI_ERR_RMA_RANGE);
  EXPECT_EQ(MPI_Put(&two, 1, MPI_INT64_T, to, -1, 1, MPI_INT64_T, window), MPI_ERR_DISP);
  EXPECT_EQ(MPI_Put(&two, 1, MPI_INT64_T, numbers.size, 0, 1, MPI_INT64_T, window), MPI_ERR_RANK);
  EXPECT_EQ(MPI_Put(&two, 2, MPI_INT64_T, to, 0, 1, MPI_INT64_T, window), MPI_ERR_TRUNCATE);
  EXPECT_EQ(MPI_Get(&two, 1, MPI_INT64_T, to, 0, 2, MPI_INT64_T, window), MPI_ERR_TRUNCATE);
  EXPECT_EQ(MPI_Put_c(&two, 1, MPI_INT64_T, to, 0, MPI_Count{1} << 62, MPI_INT64_T, window), MPI_ERR_COUNT);
  EXPECT_EQ(MPI_Accumulate(&two, 1, MPI_DOUBLE, to, 0, 1, MPI_INT64_T, MPI_SUM, window), MPI_ERR_TYPE);
  EXPECT_EQ(MPI_Accumulate(&two, 1, MPI_DOUBLE, to, 0, 1, MPI_DOUBLE, MPI_BAND, window), MPI_ERR_OP);
  EXPECT_EQ(MPI_Accumulate(&two, 1, MPI_DOUBLE, to, 0, 1, MPI_DOUBLE, MPI_NO_OP, window), MPI_ERR_OP);
  EXPECT_EQ(MPI_Fetch_and_op(&two, &two[1], backwards, to, 0, MPI_SUM, window), MPI_ERR_TYPE);
  EXPECT_EQ(MPI_Fetch_and_op(nullptr, &two, MPI_INT, to, 0, MPI_SUM, window), MPI_ERR_BUFFER);
  EXPECT_EQ(MPI_Compare_and_swap(&two, &two, &two[1], MPI_DOUBLE, to, 0, window), MPI_ERR_TYPE);
  EXPECT_EQ(MPI_Win_attach(window, &two, 8), MPI_ERR_RMA_FLAVOR);
  EXPECT_EQ(MPI_Win_set_attr(window, MPI_WIN_BASE, &two), MPI_ERR_KEYVAL);
  EXPECT_EQ(MPI_Win_fence(0, window), MPI_SUCCESS);
  MPI_Type_free(&backwards);
}

TEST(WindowRefuses, CallsOutOfTurn) {
  const Numbers numbers(Make::allocated, 1);
  MPI_Win window = numbers.window;
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  MPI_Group self = numbers.group_of({numbers.rank});
  Number value = 0;
  const auto get = [&](int rank) { return MPI_Get(&value, 1, MPI_INT64_T, rank, 0, 1, MPI_INT64_T, window); };
  const auto expect_refused = [](std::initializer_list<int> codes) {
    EXPECT_EQ(std::vector(codes), std::vector<int>(codes.size(), MPI_ERR_RMA_SYNC));
  };
  const int own = numbers.rank;
  const int refusal_of_others = numbers.size > 1 ? MPI_ERR_RMA_SYNC : MPI_SUCCESS;
  expect_refused({get(0), MPI_Win_unlock(0, window), MPI_Win_unlock_all(window), MPI_Win_flush(0, window),
                  MPI_Win_flush_local_all(window), MPI_Win_complete(window), MPI_Win_wait(window)});
  EXPECT_EQ(MPI_Win_lock(0, own, 0, window), MPI_ERR_LOCKTYPE);
  EXPECT_EQ(MPI_Win_fence(1, window), MPI_ERR_ASSERT);

  MPI_Win_fence(0, window);
  get(own);
  expect_refused({MPI_Win_lock_all(0, window), MPI_Win_start(self, 0, window), MPI_Win_free(&window)});
  MPI_Win_fence(0, window);

  MPI_Win_lock(MPI_LOCK_SHARED, own, 0, window);
  EXPECT_EQ(get(numbers.next()), refusal_of_others);
  expect_refused({MPI_Win_lock(MPI_LOCK_SHARED, own, 0, window), MPI_Win_lock_all(0, window), MPI_Win_fence(0, window),
                  MPI_Win_free(&window)});
  MPI_Win_unlock(own, window);
  expect_refused({get(own)});

  MPI_Win_post(self, 0, window);
  MPI_Win_start(self, 0, window);
  EXPECT_EQ(get(numbers.next()), refusal_of_others);
  expect_refused({MPI_Win_post(self, 0, window), MPI_Win_start(self, 0, window), MPI_Win_flush(own, window),
                  MPI_Win_lock(MPI_LOCK_SHARED, own, 0, window), MPI_Win_free(&window)});
  MPI_Win_complete(window);
  EXPECT_EQ(MPI_Win_wait(window), MPI_SUCCESS);
  MPI_Group_free(&self);
}

long open_descriptors() { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); }

TEST(AllocatedMemory, ComesInManyBlocksForFewDescriptors) {
  const long before = open_descriptors();
  std::vector<int*> blocks(20'000);
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    MPI_Alloc_mem(static_cast<MPI_Aint>(4 + index % 3000), MPI_INFO_NULL, &blocks[index]);
    *blocks[index] = static_cast<int>(index);
  }
  EXPECT_LE(open_descriptors(), before + 8);
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    ASSERT_EQ(*blocks[index], index);
    MPI_Free_mem(blocks[index]);
  }
  const ErrorsReturn errors_return;
  EXPECT_EQ(MPI_Free_mem(blocks[0]), MPI_ERR_BASE);
}

}  // namespace
}  // namespace ranks

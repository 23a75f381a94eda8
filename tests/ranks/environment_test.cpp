#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "ranks.hpp"

namespace {

using Entries = std::vector<std::pair<std::string, std::string>>;

std::string value_of(MPI_Info info, const char* key) {
  char value[MPI_MAX_INFO_VAL + 1] = "(absent)";
  int capacity = sizeof value;
  int found = 0;
  EXPECT_EQ(MPI_Info_get_string(info, key, &capacity, value, &found), MPI_SUCCESS);
  return value;
}

Entries entries_of(MPI_Info info) {
  Entries entries;
  int size = 0;
  MPI_Info_get_nkeys(info, &size);
  for (int position = 0; position < size; ++position) {
    char key[MPI_MAX_INFO_KEY];
    MPI_Info_get_nthkey(info, position, key);
    entries.emplace_back(key, value_of(info, key));
  }
  return entries;
}

class Environment : public testing::Test {
 protected:
  Environment() { MPI_Info_create(&info); }
  ~Environment() override { MPI_Info_free(&info); }

  ranks::ErrorsReturn errors_return;
  MPI_Info info = MPI_INFO_NULL;
  int found = 0;
};

TEST_F(Environment, AnInfoAndItsDuplicateBehaveAsAListOfPairs) {
  std::mt19937 random(1);
  Entries model;
  for (int step = 0; step < 500; ++step) {
    const std::string key = std::to_string(random() % 12);
    const auto entry = std::ranges::find(model, key, &Entries::value_type::first);
    if (random() % 3 == 0) {
      ASSERT_EQ(MPI_Info_delete(info, key.c_str()), entry == model.end() ? MPI_ERR_INFO_NOKEY : MPI_SUCCESS);
      if (entry != model.end()) model.erase(entry);
    } else {
      const std::string value(random() % 40, 'v');
      MPI_Info_set(info, key.c_str(), value.c_str());
      (entry == model.end() ? model.emplace_back(key, "") : *entry).second = value;
    }
    MPI_Info original = info;
    MPI_Info_dup(original, &info);
    MPI_Info_free(&original);
    ASSERT_EQ(entries_of(info), model);
  }
}

TEST_F(Environment, AnInfoValueIsCutToTheRoomGiven) {
  MPI_Info_set(info, "key", "abcdef");
  char value[] = "#######";
  int capacity = 0;
  MPI_Info_get_string(info, "key", &capacity, nullptr, &found);
  EXPECT_EQ(capacity, 7);
  capacity = 3;
  MPI_Info_get_string(info, "other", &capacity, value, &found);
  EXPECT_EQ(std::tuple(found, capacity, value[0]), std::tuple(0, 3, '#'));
  MPI_Info_get_string(info, "key", &capacity, value, &found);
  EXPECT_EQ(std::string(value, 4), std::string("ab\0#", 4));
  MPI_Info_get(info, "key", 3, value, &found);
  EXPECT_EQ(std::string(value, 5), std::string("abc\0#", 5));
  MPI_Info_get_valuelen(info, "key", &capacity, &found);
  EXPECT_EQ(capacity, 6);
}

TEST_F(Environment, AnInfoRefusesWhatItCannotHold) {
  char key[MPI_MAX_INFO_KEY];
  EXPECT_EQ(MPI_Info_set(info, "", "value"), MPI_ERR_INFO_KEY);
  EXPECT_EQ(MPI_Info_set(info, std::string(MPI_MAX_INFO_KEY, 'k').c_str(), "value"), MPI_ERR_INFO_KEY);
  EXPECT_EQ(MPI_Info_set(info, "key", std::string(MPI_MAX_INFO_VAL + 1, 'v').c_str()), MPI_ERR_INFO_VALUE);
  EXPECT_EQ(MPI_Info_set(info, "key", nullptr), MPI_ERR_ARG);
  EXPECT_EQ(MPI_Info_set(MPI_INFO_NULL, "key", "value"), MPI_ERR_INFO);
  EXPECT_EQ(MPI_Info_get_nthkey(info, 0, key), MPI_ERR_ARG);
}

TEST_F(Environment, InfoEnvDescribesTheJobAndCannotBeFreed) {
  EXPECT_EQ(value_of(MPI_INFO_ENV, "maxprocs"), std::to_string(ranks::size_of()));
  EXPECT_EQ(value_of(MPI_INFO_ENV, "command"), program_invocation_name);
  EXPECT_EQ(value_of(MPI_INFO_ENV, "thread_level"), "MPI_THREAD_MULTIPLE");
  MPI_Info environment = MPI_INFO_ENV;
  EXPECT_EQ(MPI_Info_free(&environment), MPI_ERR_INFO);
}

TEST_F(Environment, AnInfoCanBeMadeFromACommandLine) {
  std::string words[] = {"solver", "-n", "4"};
  char* arguments[] = {words[0].data(), words[1].data(), words[2].data()};
  MPI_Info_free(&info);
  MPI_Info_create_env(3, arguments, &info);
  EXPECT_EQ(value_of(info, "command"), "solver");
  EXPECT_EQ(value_of(info, "argv"), "-n 4");
}

TEST_F(Environment, TheLibraryNamesItsVersionsAndItsHost) {
  int major = 0;
  int minor = 0;
  MPI_Get_version(&major, &minor);
  EXPECT_EQ(std::pair(major, minor), std::pair(5, 0));
  MPI_Abi_get_version(&major, &minor);
  EXPECT_EQ(std::pair(major, minor), std::pair(1, 0));

  char text[MPI_MAX_LIBRARY_VERSION_STRING];
  char host[MPI_MAX_PROCESSOR_NAME];
  int length = 0;
  MPI_Get_library_version(text, &length);
  EXPECT_TRUE(std::string(text, length).starts_with("Weft " WEFT_VERSION));
  MPI_Get_processor_name(text, &length);
  gethostname(host, sizeof host);
  EXPECT_EQ(std::string(text, length), host);
}

TEST_F(Environment, TheClockCountsSeconds) {
  const double start = MPI_Wtime();
  usleep(2000);
  EXPECT_GE(MPI_Wtime() - start, 0.002);
  EXPECT_LT(MPI_Wtime() - start, 300);
  EXPECT_GT(MPI_Wtick(), 0);
}

TEST_F(Environment, MemoryIsAlignedAsAsked) {
  char* memory = nullptr;
  MPI_Info_set(info, "mpi_minimum_memory_alignment", "65536");
  ASSERT_EQ(MPI_Alloc_mem(100, info, &memory), MPI_SUCCESS);
  MPI_Aint first = 0;
  MPI_Aint last = 0;
  MPI_Get_address(memory, &first);
  MPI_Get_address(memory + 99, &last);
  EXPECT_EQ(first % 65536, 0);
  EXPECT_EQ(MPI_Aint_diff(last, first), 99);
  EXPECT_EQ(MPI_Aint_add(last, -99), first);
  MPI_Free_mem(memory);

  MPI_Info_set(info, "mpi_minimum_memory_alignment", "48");
  EXPECT_EQ(MPI_Alloc_mem(100, info, &memory), MPI_ERR_INFO_VALUE);
  EXPECT_EQ(MPI_Alloc_mem(-1, MPI_INFO_NULL, &memory), MPI_ERR_ARG);
}

TEST_F(Environment, AForkedChildHasItsOwnCopyOfMemoryFromMpi) {
  constexpr int count = 5 << 20;  // more than the first segment holds
  int* near = nullptr;
  int* far = nullptr;
  MPI_Alloc_mem(sizeof(int), MPI_INFO_NULL, static_cast<void*>(&near));
  MPI_Alloc_mem(count * sizeof(int), MPI_INFO_NULL, static_cast<void*>(&far));
  *near = far[count - 1] = 1;
  int line[2];
  ASSERT_EQ(pipe(line), 0);
  const pid_t child = fork();
  if (child == 0) {
    char go = 0;
    const bool had_a_copy = read(line[0], &go, 1) == 1 && *near == 1 && far[count - 1] == 1;
    *near = far[count - 1] = 3;
    _exit(had_a_copy ? 0 : 1);
  }
  *near = far[count - 1] = 2;
  int status = -1;
  ASSERT_EQ(write(line[1], "", 1), 1);
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(*near, 2);
  EXPECT_EQ(far[count - 1], 2);
  for (const int end : line) close(end);
  for (int* block : {near, far}) MPI_Free_mem(block);
}

TEST_F(Environment, HandlesAndStatusesSurviveTheTripThroughFortran) {
  EXPECT_EQ(MPI_Comm_toint(MPI_COMM_WORLD), 0x101);
  EXPECT_EQ(MPI_Info_f2c(MPI_Info_c2f(info)), info);

  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status;
  MPI_Irecv(&found, 1, MPI_INT, 0, 9, MPI_COMM_SELF, &request);
  request = MPI_Request_f2c(MPI_Request_c2f(request));
  MPI_Send(nullptr, 0, MPI_INT, 0, 9, MPI_COMM_SELF);
  ASSERT_EQ(MPI_Wait(&request, &status), MPI_SUCCESS);
  MPI_Fint words[MPI_F_STATUS_SIZE];
  MPI_Status_c2f(&status, words);
  EXPECT_EQ(words[MPI_F_TAG], 9);
}

TEST_F(Environment, TheFortranAbiIsThatOfTheDatatypesAndCannotChange) {
  MPI_Info_free(&info);
  MPI_Abi_get_fortran_info(&info);
  for (const auto& [key, type] : {std::pair{"mpi_logical_size", MPI_LOGICAL},
                                  {"mpi_integer_size", MPI_INTEGER},
                                  {"mpi_real_size", MPI_REAL},
                                  {"mpi_double_precision_size", MPI_DOUBLE_PRECISION}}) {
    int size = 0;
    MPI_Type_size(type, &size);
    EXPECT_EQ(value_of(info, key), std::to_string(size));
  }
  EXPECT_EQ(MPI_Abi_set_fortran_info(info), MPI_SUCCESS);
  MPI_Info_set(info, "mpi_integer_size", "8");
  EXPECT_EQ(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI);

  std::int32_t yes = 7;
  std::int32_t no = 7;
  MPI_Abi_get_fortran_booleans(sizeof yes, &yes, &no, &found);
  EXPECT_EQ(std::tuple(yes, no, found), std::tuple(1, 0, 1));
  yes = -1;
  EXPECT_EQ(MPI_Abi_set_fortran_booleans(sizeof yes, &yes, &no), MPI_ERR_ABI);
}

}  // namespace

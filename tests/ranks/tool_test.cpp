// The tests run in order: MPI is initialized and finalized in the last.
#include <array>
#include <string>
#include <vector>

#include "tests/ranks/ranks.hpp"

namespace {

class Tool : public testing::Test {
 protected:
  void SetUp() override {
    int provided = 0;
    ASSERT_EQ(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided), MPI_SUCCESS);
    ASSERT_EQ(provided, MPI_THREAD_MULTIPLE);
  }
  void TearDown() override { EXPECT_EQ(MPI_T_finalize(), MPI_SUCCESS); }

  static int index_of(const char* name) {
    int index = -1;
    EXPECT_EQ(MPI_T_cvar_get_index(name, &index), MPI_SUCCESS);
    return index;
  }

  MPI_T_cvar_handle open(const char* name) {
    MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
    EXPECT_EQ(MPI_T_cvar_handle_alloc(index_of(name), nullptr, &handle, &count_), MPI_SUCCESS);
    return handle;
  }

  static MPI_Count read_size(MPI_T_cvar_handle handle) {
    MPI_Count size = -1;
    EXPECT_EQ(MPI_T_cvar_read(handle, &size), MPI_SUCCESS);
    return size;
  }
  static int write_size(MPI_T_cvar_handle handle, MPI_Count size) { return MPI_T_cvar_write(handle, &size); }

  int count_ = 0;
  std::array<char, 100> name_{};
  int length_ = name_.size();
};

TEST(ToolInterface, IsUsableFromTheFirstInitToTheMatchingFinalize) {
  int number = 0;
  EXPECT_EQ(MPI_T_cvar_get_num(&number), MPI_T_ERR_NOT_INITIALIZED);
  MPI_T_init_thread(MPI_THREAD_SINGLE, &number);
  MPI_T_init_thread(MPI_THREAD_SINGLE, &number);
  MPI_T_finalize();
  EXPECT_EQ(MPI_T_cvar_get_num(&number), MPI_SUCCESS);
  MPI_T_finalize();
  EXPECT_EQ(MPI_T_pvar_get_num(&number), MPI_T_ERR_NOT_INITIALIZED);
  EXPECT_EQ(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED);
}

TEST_F(Tool, EveryVariableIsFoundByItsNameAndLiesInOneCategory) {
  int variables = 0;
  int categories = 0;
  MPI_T_cvar_get_num(&variables);
  MPI_T_category_get_num(&categories);
  ASSERT_GE(categories, 2);
  std::vector<int> homes(variables);
  for (int category = 0; category < categories; ++category) {
    length_ = name_.size();
    ASSERT_EQ(MPI_T_category_get_info(category, name_.data(), &length_, nullptr, nullptr, &count_, nullptr, nullptr),
              MPI_SUCCESS);
    int found = -1;
    MPI_T_category_get_index(name_.data(), &found);
    EXPECT_EQ(found, category);
    std::vector<int> members(count_);
    MPI_T_category_get_cvars(category, count_, members.data());
    for (const int member : members) {
      ++homes.at(member);
      length_ = name_.size();
      MPI_T_cvar_get_info(member, name_.data(), &length_, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr,
                          nullptr);
      EXPECT_EQ(index_of(name_.data()), member);
    }
  }
  EXPECT_EQ(homes, std::vector<int>(variables, 1));
  EXPECT_EQ(MPI_T_category_get_pvars(categories, 0, nullptr), MPI_T_ERR_INVALID_INDEX);
  EXPECT_EQ(MPI_T_cvar_get_index("nonsense", &count_), MPI_T_ERR_INVALID_NAME);
}

TEST_F(Tool, AFlagIsAnEnumerationAndANameIsCutToFit) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_T_enum enumeration = MPI_T_ENUM_NULL;
  length_ = 6;
  MPI_T_cvar_get_info(index_of("reproducible"), name_.data(), &length_, nullptr, &type, &enumeration, nullptr, nullptr,
                      nullptr, nullptr);
  EXPECT_STREQ(name_.data(), "repro");
  EXPECT_EQ(length_, sizeof "reproducible");
  EXPECT_EQ(type, MPI_INT);
  MPI_T_enum_get_info(enumeration, &count_, nullptr, nullptr);
  EXPECT_EQ(count_, 2);
  int value = -1;
  MPI_T_enum_get_item(enumeration, 1, &value, name_.data(), &length_);
  EXPECT_EQ(value, 1);
  EXPECT_STREQ(name_.data(), "true");
  EXPECT_EQ(MPI_T_enum_get_item(enumeration, 2, &value, nullptr, nullptr), MPI_T_ERR_INVALID_INDEX);
  EXPECT_EQ(MPI_T_enum_get_info(MPI_T_ENUM_NULL, &count_, nullptr, nullptr), MPI_T_ERR_INVALID_HANDLE);
}

TEST_F(Tool, AFreedHandleIsInvalid) {
  MPI_T_cvar_handle handle = open("reproducible");
  MPI_T_cvar_handle stale = handle;
  EXPECT_EQ(MPI_T_cvar_handle_free(&handle), MPI_SUCCESS);
  EXPECT_EQ(handle, MPI_T_CVAR_HANDLE_NULL);
  open("reproducible");
  EXPECT_EQ(MPI_T_cvar_read(stale, &count_), MPI_T_ERR_INVALID_HANDLE);
  EXPECT_EQ(MPI_T_cvar_handle_alloc(-1, nullptr, &handle, &count_), MPI_T_ERR_INVALID_INDEX);
}

TEST_F(Tool, EveryPerformanceVariableAndEventIsFoundByItsNameAndLiesInOneCategory) {
  int variables = 0;
  int events = 0;
  int categories = 0;
  MPI_T_pvar_get_num(&variables);
  MPI_T_event_get_num(&events);
  MPI_T_category_get_info(0, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, &categories);
  std::vector<int> inner(categories);
  MPI_T_category_get_categories(0, categories, inner.data());
  ASSERT_GT(variables * events, 0);
  for (const int category : inner) {
    MPI_T_category_get_info(category, nullptr, nullptr, nullptr, nullptr, nullptr, &count_, nullptr);
    std::vector<int> members(count_);
    MPI_T_category_get_pvars(category, count_, members.data());
    for (const int member : members) {
      int kind = 0;
      length_ = name_.size();
      MPI_T_pvar_get_info(member, name_.data(), &length_, nullptr, &kind, nullptr, nullptr, nullptr, nullptr, nullptr,
                          nullptr, nullptr, nullptr);
      MPI_T_pvar_get_index(name_.data(), kind, &count_);
      variables -= count_ == member ? 1 : 0;
    }
    MPI_T_category_get_num_events(category, &count_);
    members.resize(count_);
    MPI_T_category_get_events(category, count_, members.data());
    for (const int member : members) {
      int elements = 0;
      MPI_T_enum enumeration = MPI_T_ENUM_NULL;
      length_ = name_.size();
      MPI_T_event_get_info(member, name_.data(), &length_, nullptr, nullptr, nullptr, &elements, &enumeration, nullptr,
                           nullptr, nullptr, nullptr);
      MPI_T_enum_get_info(enumeration, &count_, nullptr, nullptr);
      EXPECT_EQ(count_, elements);
      MPI_T_event_get_index(name_.data(), &count_);
      events -= count_ == member ? 1 : 0;
    }
  }
  EXPECT_EQ(std::pair(variables, events), std::pair(0, 0));
  EXPECT_EQ(MPI_T_pvar_get_index("messages_sent", MPI_T_PVAR_CLASS_LEVEL, &count_), MPI_T_ERR_INVALID_NAME);
  EXPECT_EQ(MPI_T_event_handle_free(nullptr, nullptr, nullptr), MPI_T_ERR_INVALID_HANDLE);
  EXPECT_EQ(MPI_T_event_read(nullptr, 0, &count_), MPI_T_ERR_INVALID_HANDLE);
}

TEST_F(Tool, AValueIsWrittenBeforeInitAndFixedAfterIt) {
  MPI_T_cvar_handle limit = open("unexpected_limit");
  EXPECT_EQ(write_size(limit, MPI_Count{5} << 30), MPI_SUCCESS);
  EXPECT_EQ(write_size(limit, -1), MPI_T_ERR_INVALID);
  EXPECT_EQ(MPI_T_cvar_write(open("plugin_path"), "/elsewhere"), MPI_T_ERR_CVAR_SET_NEVER);
  MPI_T_cvar_handle collective = open("collective");
  EXPECT_EQ(MPI_T_cvar_write(collective, "classic"), MPI_SUCCESS);

  MPI_Init(nullptr, nullptr);
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_EQ(write_size(limit, 1), MPI_T_ERR_CVAR_SET_NEVER);
  MPI_Finalize();

  EXPECT_EQ(read_size(limit), MPI_Count{5} << 30);
  std::string text(count_, 'x');
  MPI_T_cvar_read(collective, text.data());
  EXPECT_STREQ(text.c_str(), "classic");
}

}  // namespace

#include <climits>
#include <cstdint>
#include <string>
#include <thread>
#include <vector>

#include "ranks.hpp"

namespace {

using Values = std::vector<std::intptr_t>;
constexpr std::intptr_t absent = -1;

void* boxed(std::intptr_t value) { return reinterpret_cast<void*>(value); }

std::intptr_t value_on(MPI_Comm comm, int key) {
  void* value = nullptr;
  int found = 0;
  EXPECT_EQ(MPI_Comm_get_attr(comm, key, &value, &found), MPI_SUCCESS);
  return found != 0 ? reinterpret_cast<std::intptr_t>(value) : absent;
}

template <class Handle>
int log_deletion(Handle /*owner*/, int /*key*/, void* value, void* log) {
  static_cast<Values*>(log)->push_back(reinterpret_cast<std::intptr_t>(value));
  return MPI_SUCCESS;
}

int copy_doubled(MPI_Comm /*comm*/, int /*key*/, void* /*state*/, void* value, void* copy, int* keep) {
  *static_cast<void**>(copy) = boxed(2 * reinterpret_cast<std::intptr_t>(value));
  *keep = 1;
  return MPI_SUCCESS;
}

class Attributes : public testing::Test {
 protected:
  Attributes() { MPI_Comm_dup(MPI_COMM_WORLD, &comm); }
  ~Attributes() override {
    if (comm != MPI_COMM_NULL) MPI_Comm_free(&comm);
  }

  // The key is freed at once: its attribute keeps it usable.
  int attach(std::intptr_t value, MPI_Comm_copy_attr_function* on_copy = MPI_COMM_NULL_COPY_FN) {
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(on_copy, log_deletion, &key, &deleted);
    MPI_Comm_set_attr(comm, key, boxed(value));
    int freed = key;
    MPI_Comm_free_keyval(&freed);
    EXPECT_EQ(freed, MPI_KEYVAL_INVALID);
    return key;
  }

  ranks::ErrorsReturn errors_return;
  Values deleted;
  MPI_Comm comm = MPI_COMM_NULL;
};

TEST_F(Attributes, AreDeletedWhenReplacedAndThenNewestFirst) {
  const int first = attach(1);
  attach(2);
  attach(3);
  MPI_Comm_set_attr(comm, first, boxed(4));
  EXPECT_EQ(value_on(comm, first), 4);
  MPI_Comm_free(&comm);
  EXPECT_EQ(deleted, (Values{1, 4, 3, 2}));
}

TEST_F(Attributes, AreCopiedAsTheirCallbacksSay) {
  const int dropped = attach(1);
  const int same = attach(2, MPI_COMM_DUP_FN);
  const int doubled = attach(3, copy_doubled);
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(comm, &copy);
  EXPECT_EQ((Values{value_on(copy, dropped), value_on(copy, same), value_on(copy, doubled)}), (Values{absent, 2, 6}));
  MPI_Comm_free(&copy);
  EXPECT_EQ(deleted, (Values{6, 2}));
}

TEST_F(Attributes, AFailedCopyFailsTheDuplicate) {
  attach(1, [](MPI_Comm, int, void*, void*, void*, int*) { return MPI_ERR_QUOTA; });
  MPI_Comm copy = MPI_COMM_NULL;
  EXPECT_EQ(MPI_Comm_dup(comm, &copy), MPI_ERR_QUOTA);
}

TEST_F(Attributes, AFailedDeletionKeepsTheAttribute) {
  int key = MPI_KEYVAL_INVALID;
  int answer = MPI_ERR_QUOTA;
  MPI_Comm_create_keyval(
      MPI_COMM_NULL_COPY_FN, [](MPI_Comm, int, void*, void* state) { return *static_cast<int*>(state); }, &key,
      &answer);
  MPI_Comm_set_attr(comm, key, boxed(1));
  EXPECT_EQ(MPI_Comm_delete_attr(comm, key), MPI_ERR_QUOTA);
  EXPECT_EQ(value_on(comm, key), 1);
  answer = MPI_SUCCESS;
  EXPECT_EQ(MPI_Comm_delete_attr(comm, key), MPI_SUCCESS);
  EXPECT_EQ(value_on(comm, key), absent);
  MPI_Comm_free_keyval(&key);
}

TEST_F(Attributes, ACallbackMayDeleteAttributesOfItsOwnerEvenItsOwn) {
  int other = attach(1);
  int key = MPI_KEYVAL_INVALID;
  const auto delete_both = [](MPI_Comm owner, int own_key, void*, void* other_key) {
    MPI_Comm_delete_attr(owner, own_key);
    return MPI_Comm_delete_attr(owner, *static_cast<int*>(other_key));
  };
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_both, &key, &other);
  MPI_Comm_set_attr(comm, key, nullptr);
  EXPECT_EQ(MPI_Comm_free(&comm), MPI_SUCCESS);
  EXPECT_EQ(deleted, Values{1});
  MPI_Comm_free_keyval(&key);
}

TEST_F(Attributes, AFreedKeyGoesWithItsLastAttribute) {
  int key = attach(1);
  int copy = key;
  EXPECT_EQ(MPI_Comm_free_keyval(&copy), MPI_SUCCESS);
  EXPECT_EQ(copy, MPI_KEYVAL_INVALID);
  EXPECT_EQ(MPI_Attr_delete(comm, key), MPI_SUCCESS);
  EXPECT_EQ(deleted, Values{1});
  EXPECT_EQ(MPI_Comm_free_keyval(&key), MPI_ERR_KEYVAL);
  EXPECT_EQ(MPI_Attr_put(comm, key, nullptr), MPI_ERR_KEYVAL);
}

TEST_F(Attributes, ThoseOfDatatypesHaveKeysOfTheirOwn) {
  int key = MPI_KEYVAL_INVALID;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_keyval(MPI_TYPE_DUP_FN, log_deletion, &key, &deleted);
  EXPECT_EQ(MPI_Comm_set_attr(comm, key, nullptr), MPI_ERR_KEYVAL);
  MPI_Type_set_attr(MPI_INT, key, boxed(7));
  MPI_Type_dup(MPI_INT, &type);
  MPI_Type_delete_attr(MPI_INT, key);
  MPI_Type_free(&type);
  EXPECT_EQ(deleted, (Values{7, 7}));
  MPI_Type_free_keyval(&key);
}

TEST_F(Attributes, ThePredefinedOnesDescribeTheJobAndCannotBeChanged) {
  const auto predefined = [](int key) { return *reinterpret_cast<int*>(value_on(MPI_COMM_WORLD, key)); };
  EXPECT_EQ(predefined(MPI_TAG_UB), INT_MAX);
  EXPECT_EQ(predefined(MPI_IO), MPI_ANY_SOURCE);
  EXPECT_EQ(predefined(MPI_HOST), MPI_PROC_NULL);
  EXPECT_EQ(predefined(MPI_WTIME_IS_GLOBAL), ranks::ranks_per_node() >= ranks::size_of());
  EXPECT_EQ(predefined(MPI_APPNUM), 0);
  EXPECT_GE(predefined(MPI_UNIVERSE_SIZE), ranks::size_of());
  EXPECT_EQ(MPI_Comm_set_attr(MPI_COMM_WORLD, MPI_TAG_UB, nullptr), MPI_ERR_KEYVAL);
}

TEST_F(Attributes, ThreadsShareACommunicator) {
  const auto churn = [this] {
    for (int round = 0; round < 500; ++round) {
      int key = MPI_KEYVAL_INVALID;
      MPI_Keyval_create(MPI_NULL_COPY_FN, MPI_NULL_DELETE_FN, &key, nullptr);
      MPI_Comm_set_attr(comm, key, boxed(round));
      EXPECT_EQ(value_on(comm, key), round);
      MPI_Comm_delete_attr(comm, key);
      MPI_Keyval_free(&key);
    }
  };
  const std::jthread other(churn);
  churn();
}

template <class Handle>
std::string name_of(int (*get)(Handle, char*, int*), Handle handle) {
  char name[MPI_MAX_OBJECT_NAME];
  int length = 0;
  EXPECT_EQ(get(handle, name, &length), MPI_SUCCESS);
  return {name, static_cast<std::size_t>(length)};
}

TEST_F(Attributes, PredefinedAndNullHandlesHaveTheirNames) {
  EXPECT_EQ(name_of(MPI_Comm_get_name, MPI_COMM_WORLD), "MPI_COMM_WORLD");
  EXPECT_EQ(name_of(MPI_Comm_get_name, MPI_COMM_NULL), "MPI_COMM_NULL");
  EXPECT_EQ(name_of(MPI_Type_get_name, MPI_DOUBLE), "MPI_DOUBLE");
  EXPECT_EQ(name_of(MPI_Type_get_name, MPI_LONG_LONG), "MPI_LONG_LONG_INT");
  EXPECT_EQ(name_of(MPI_Type_get_name, MPI_C_FLOAT_COMPLEX), "MPI_C_COMPLEX");
  EXPECT_EQ(name_of(MPI_Type_get_name, MPI_DATATYPE_NULL), "MPI_DATATYPE_NULL");
  EXPECT_EQ(name_of(MPI_Comm_get_name, comm), "");
}

TEST_F(Attributes, ANameLosesItsTrailingBlanksAndWhatDoesNotFit) {
  MPI_Comm_set_name(comm, " rows  ");
  EXPECT_EQ(name_of(MPI_Comm_get_name, comm), " rows");
  MPI_Comm_set_name(comm, std::string(1000, 'x').c_str());
  EXPECT_EQ(name_of(MPI_Comm_get_name, comm), std::string(MPI_MAX_OBJECT_NAME - 1, 'x'));
}

}  // namespace

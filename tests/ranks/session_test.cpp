// These tests start MPI themselves. The world model can start only once, so one test does all that needs it.
#include <chrono>
#include <thread>

#include "membership.hpp"

namespace ranks {
namespace {

MPI_Session start_session(MPI_Info hints = MPI_INFO_NULL) {
  MPI_Session session = MPI_SESSION_NULL;
  EXPECT_EQ(MPI_Session_init(hints, MPI_ERRORS_RETURN, &session), MPI_SUCCESS);
  return session;
}

MPI_Comm communicator_of(MPI_Session session, const char* set, const std::string& tag = "weft.test") {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Group_from_session_pset(session, set, &group);
  MPI_Comm_create_from_group(group, tag.c_str(), MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Group_free(&group);
  return comm;
}

void expect_working(MPI_Comm comm) {
  int sum = rank_in(comm);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
  EXPECT_EQ(sum, size_of(comm) * (size_of(comm) - 1) / 2);
}

void use_a_session(const std::string& tag = "weft.test") {
  MPI_Session session = start_session();
  MPI_Comm comm = communicator_of(session, "mpi://WORLD", tag);
  expect_working(comm);
  MPI_Comm_free(&comm);
  MPI_Session_finalize(&session);
  EXPECT_EQ(session, MPI_SESSION_NULL);
}

bool answer_of(int (*query)(int*)) {
  int flag = -1;
  query(&flag);
  return flag != 0;
}

TEST(Session, StartsAndEndsAnyNumberOfTimes) {
  for (int round = 0; round < 50; ++round) use_a_session();
}

// Otherwise it could send and finalize without waiting, taking the other's pause for the end of its work.
TEST(Session, NoRankGetsACommunicatorWhileAnotherIsBetweenSessions) {
  using Clock = std::chrono::steady_clock;
  for (int late = 0; late < 3; ++late) {
    MPI_Session session = start_session();
    MPI_Comm comm = communicator_of(session, "mpi://WORLD");
    const bool dawdles = rank_in(comm) == late;
    MPI_Comm_disconnect(&comm);
    MPI_Session_finalize(&session);
    if (dawdles) std::this_thread::sleep_for(std::chrono::milliseconds(20));

    std::int64_t last_start = Clock::now().time_since_epoch().count();
    session = start_session();
    comm = communicator_of(session, "mpi://WORLD");
    const std::int64_t made = Clock::now().time_since_epoch().count();
    MPI_Allreduce(MPI_IN_PLACE, &last_start, 1, MPI_INT64_T, MPI_MAX, comm);
    EXPECT_GE(made, last_start);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
  }
}

TEST(Session, ThreadsRunSessionsOfTheirOwn) {
  std::vector<std::jthread> threads;
  threads.reserve(3);
  for (int thread = 0; thread < 3; ++thread) {
    threads.emplace_back([thread] {
      for (int round = 0; round < 10; ++round) use_a_session("thread " + std::to_string(thread));
    });
  }
}

TEST(Session, ListsItsProcessSets) {
  MPI_Session session = start_session();
  int count = 0;
  MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
  std::vector<std::string> names;
  for (int position = 0; position < count; ++position) {
    int room = 0;
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, position, &room, nullptr);
    std::string& name = names.emplace_back(room - 1, '?');
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, position, &room, name.data());

    MPI_Info info = MPI_INFO_NULL;
    MPI_Session_get_pset_info(session, name.c_str(), &info);
    MPI_Comm comm = communicator_of(session, name.c_str());
    EXPECT_EQ(Hints(info).value("mpi_size"), std::to_string(size_of(comm)));
    MPI_Comm_free(&comm);
  }
  EXPECT_EQ(names, (std::vector<std::string>{"mpi://WORLD", "mpi://SELF"}));
  MPI_Group group = MPI_GROUP_NULL;
  EXPECT_EQ(class_of(MPI_Group_from_session_pset(session, "mpi://MOON", &group)), MPI_ERR_ARG);
  MPI_Session_finalize(&session);
}

TEST(Session, FindsAProcessSetWhateverTheCaseOfItsName) {
  MPI_Session session = start_session();
  const MPI_Comm world = communicator_of(session, "mpi://WORLD");
  int relation = MPI_UNEQUAL;
  MPI_Comm_compare(communicator_of(session, "mpi://world"), world, &relation);
  EXPECT_EQ(relation, MPI_CONGRUENT);
  EXPECT_EQ(size_of(communicator_of(session, "MPI://Self")), 1);
  MPI_Session_finalize(&session);
}

TEST(Session, ReportsTheHintsInForce) {
  const Hints asked("thread_level", "MPI_THREAD_FUNNELED");
  MPI_Info_set(asked, "mpi_memory_alloc_kinds", "teapot,mpi:alloc_mem");
  MPI_Session session = start_session(asked);
  MPI_Info info = MPI_INFO_NULL;
  MPI_Session_get_info(session, &info);
  const Hints granted(info);
  EXPECT_EQ(granted.value("thread_level"), "MPI_THREAD_FUNNELED");
  EXPECT_EQ(granted.value("mpi_memory_alloc_kinds"), "mpi,system,mpi:alloc_mem");
  MPI_Session_finalize(&session);
  EXPECT_EQ(class_of(MPI_Session_init(Hints("thread_level", "9"), MPI_ERRORS_RETURN, &session)), MPI_ERR_INFO_VALUE);
}

TEST(Session, AGroupOfAFinalizedSessionMakesNoCommunicator) {
  MPI_Session session = start_session();
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group_from_session_pset(session, "mpi://SELF", &group);
  MPI_Session_finalize(&session);
  MPI_Comm comm = MPI_COMM_NULL;
  EXPECT_EQ(class_of(MPI_Comm_create_from_group(group, "late", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm)),
            MPI_ERR_GROUP);
  MPI_Group_free(&group);
}

int note_deletion(MPI_Comm comm, int /*key*/, void* /*value*/, void* deletions) {
  EXPECT_FALSE(answer_of(MPI_Finalized));
  expect_working(MPI_COMM_WORLD);
  static_cast<std::vector<MPI_Comm>*>(deletions)->push_back(comm);
  return MPI_SUCCESS;
}

std::vector<MPI_Comm> raised_on;

void note_error(MPI_Comm* comm, int* /*code*/, ...) { raised_on.push_back(*comm); }

// Needs a world model in which no handler has been set yet.
void expect_world_to_handle_errors_until_self_has_a_handler() {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(note_error, &handler);
  for (const MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF}) {
    MPI_Comm_set_errhandler(comm, handler);
    int size = 0;
    EXPECT_EQ(MPI_Type_size(MPI_DATATYPE_NULL, &size), MPI_ERR_TYPE);
  }
  EXPECT_EQ(raised_on, (std::vector{MPI_COMM_WORLD, MPI_COMM_SELF}));
  MPI_Errhandler_free(&handler);
}

TEST(Session, LivesBeforeBesideAndAfterTheWorldModel) {
  MPI_Session lasting = start_session();
  MPI_Comm comm = communicator_of(lasting, "mpi://WORLD");
  EXPECT_FALSE(answer_of(MPI_Initialized));

  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
  EXPECT_EQ(level, MPI_THREAD_SERIALIZED);
  MPI_Query_thread(&level);
  EXPECT_EQ(level, MPI_THREAD_SERIALIZED);
  EXPECT_TRUE(answer_of(MPI_Is_thread_main));
  std::thread([] { EXPECT_FALSE(answer_of(MPI_Is_thread_main)); }).join();
  EXPECT_EQ(roll_call(comm), first_ranks(size_of()));
  expect_world_to_handle_errors_until_self_has_a_handler();
  {
    const ErrorsReturn errors_return;
    EXPECT_EQ(class_of(MPI_Init(nullptr, nullptr)), MPI_ERR_OTHER);
    MPI_Session brief = start_session();
    const MPI_Comm forgotten = communicator_of(brief, "mpi://SELF");
    MPI_Session_finalize(&brief);
    EXPECT_EQ(class_of(MPI_Barrier(forgotten)), MPI_ERR_COMM);
  }

  std::vector<MPI_Comm> deletions;
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, note_deletion, &key, &deletions);
  MPI_Comm_set_attr(MPI_COMM_WORLD, key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  MPI_Comm_free_keyval(&key);
  MPI_Finalize();
  EXPECT_EQ(deletions, (std::vector{MPI_COMM_SELF, MPI_COMM_WORLD}));
  EXPECT_TRUE(answer_of(MPI_Initialized));
  EXPECT_TRUE(answer_of(MPI_Finalized));

  expect_working(comm);
  MPI_Comm_disconnect(&comm);
  MPI_Session_finalize(&lasting);
  use_a_session();
}

}  // namespace
}  // namespace ranks

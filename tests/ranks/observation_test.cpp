// What tools see of two ranks that talk: performance variables and events.
#include <array>
#include <thread>
#include <vector>

#include "tests/ranks/ranks.hpp"

namespace {

using namespace ranks;
using Value = unsigned long long;

class Observation : public testing::Test {
 protected:
  void SetUp() override {
    int provided = 0;
    MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided);
    MPI_T_pvar_session_create(&session_);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm_);
    // Enough for the rings and the fast paths.
    for (int turn = 0; turn < 200; ++turn) exchange(1);
  }
  void TearDown() override {
    MPI_Comm_free(&comm_);
    EXPECT_EQ(MPI_T_finalize(), MPI_SUCCESS);
  }

  static int other() { return 1 - rank_in(); }

  void exchange(int bytes, int tag = 0) {
    std::vector<char> data(2 * std::size_t{1} * bytes);
    MPI_Sendrecv(data.data(), bytes, MPI_CHAR, other(), tag, data.data() + bytes, bytes, MPI_CHAR, other(), tag, comm_,
                 MPI_STATUS_IGNORE);
  }

  MPI_T_pvar_handle open(const char* name, int kind) {
    int index = -1;
    int count = 0;
    MPI_T_pvar_handle handle = MPI_T_PVAR_HANDLE_NULL;
    EXPECT_EQ(MPI_T_pvar_get_index(name, kind, &index), MPI_SUCCESS);
    EXPECT_EQ(MPI_T_pvar_handle_alloc(session_, index, static_cast<void*>(&comm_), &handle, &count), MPI_SUCCESS);
    return handle;
  }

  Value read(MPI_T_pvar_handle handle) {
    Value value = ~Value{0};
    EXPECT_EQ(MPI_T_pvar_read(session_, handle, &value), MPI_SUCCESS);
    return value;
  }

  struct Heard {
    std::vector<std::array<MPI_Count, 3>> events;
    MPI_Count dropped = 0;
    MPI_Count latest = 0;
    bool freed = false;
    std::thread::id thread = std::this_thread::get_id();
  };

  static void hear(MPI_T_event_instance event, MPI_T_event_registration /*handle*/, MPI_T_cb_safety /*safety*/,
                   void* state) {
    auto& heard = *static_cast<Heard*>(state);
    struct {
      int peer;
      int tag;
      MPI_Count bytes;
    } data{};
    MPI_Count bytes = -1;
    MPI_Count time = -1;
    MPI_T_event_copy(event, &data);
    MPI_T_event_read(event, 2, &bytes);
    MPI_T_event_get_timestamp(event, &time);
    EXPECT_EQ(bytes, data.bytes);
    EXPECT_GE(time, std::exchange(heard.latest, time));
    EXPECT_EQ(heard.thread, std::this_thread::get_id());
    heard.events.push_back({data.peer, data.tag, data.bytes});
  }

  MPI_T_event_registration listen(const char* name, MPI_T_cb_safety safety, Heard& heard,
                                  MPI_Info info = MPI_INFO_NULL) {
    int index = -1;
    MPI_T_event_registration handle = nullptr;
    MPI_T_event_get_index(name, &index);
    EXPECT_EQ(MPI_T_event_handle_alloc(index, static_cast<void*>(&comm_), info, &handle), MPI_SUCCESS);
    MPI_T_event_register_callback(handle, safety, MPI_INFO_NULL, &heard, hear);
    MPI_T_event_set_dropped_handler(handle, [](MPI_Count count, MPI_T_event_registration, int, MPI_T_cb_safety,
                                               void* state) { static_cast<Heard*>(state)->dropped += count; });
    return handle;
  }

  static void stop_listening(MPI_T_event_registration handle, Heard& heard) {
    MPI_T_event_handle_free(handle, &heard, [](MPI_T_event_registration, MPI_T_cb_safety, void* state) {
      static_cast<Heard*>(state)->freed = true;
    });
    EXPECT_TRUE(heard.freed);
  }

  MPI_T_pvar_session session_ = MPI_T_PVAR_SESSION_NULL;
  MPI_Comm comm_ = MPI_COMM_NULL;
};

TEST_F(Observation, AToolThatComesAfterInitIsToldThatSettingsAreReadOnly) {
  int index = -1;
  int scope = 0;
  MPI_T_cvar_get_index("reproducible", &index);
  MPI_T_cvar_get_info(index, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, &scope);
  EXPECT_EQ(scope, MPI_T_SCOPE_READONLY);
}

TEST_F(Observation, ACounterSeesEveryMessageWhileItIsStarted) {
  const MPI_T_pvar_handle messages = open("messages_sent", MPI_T_PVAR_CLASS_COUNTER);
  const MPI_T_pvar_handle bytes = open("bytes_sent", MPI_T_PVAR_CLASS_AGGREGATE);
  const MPI_T_pvar_handle linked = open("link_bytes_sent", MPI_T_PVAR_CLASS_AGGREGATE);
  exchange(5);
  MPI_T_pvar_start(session_, MPI_T_PVAR_ALL_HANDLES);
  for (int turn = 0; turn < 200; ++turn) exchange(8);
  for (const int size : {500, 5000, 50'000, 5'000'000}) exchange(size);
  MPI_T_pvar_stop(session_, messages);
  exchange(7);
  EXPECT_EQ(read(messages), 204);
  EXPECT_EQ(read(bytes), 1600 + 5'055'500 + 7);
  EXPECT_EQ(read(linked) > 5'000'000, ranks_per_node() == 1);

  Value value = 0;
  MPI_T_pvar_readreset(session_, bytes, &value);
  exchange(3);
  EXPECT_EQ(read(bytes), 3);
  MPI_T_pvar_write(session_, messages, &value);
  MPI_T_pvar_start(session_, messages);
  exchange(3);
  EXPECT_EQ(read(messages), value + 1);
  MPI_T_pvar_reset(session_, MPI_T_PVAR_ALL_HANDLES);
  EXPECT_EQ(read(messages), 0);
}

TEST_F(Observation, ALevelTellsTheLengthOfAQueue) {
  MPI_T_pvar_handle posted = open("communicator_posted_queue", MPI_T_PVAR_CLASS_LEVEL);
  const MPI_T_pvar_handle unexpected = open("communicator_unexpected_queue", MPI_T_PVAR_CLASS_LEVEL);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(nullptr, 0, MPI_INT, other(), 2, comm_, &request);
  for (int turn = 0; turn < 3; ++turn) MPI_Send(nullptr, 0, MPI_INT, other(), 1, comm_);
  exchange(1);
  EXPECT_EQ(read(posted), 1);
  EXPECT_EQ(read(unexpected), 3);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Send(nullptr, 0, MPI_INT, other(), 2, comm_);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  for (int turn = 0; turn < 3; ++turn) MPI_Recv(nullptr, 0, MPI_INT, other(), 1, comm_, MPI_STATUS_IGNORE);
  EXPECT_EQ(read(posted) + read(unexpected), 0);

  EXPECT_EQ(MPI_T_pvar_start(session_, posted), MPI_T_ERR_PVAR_NO_STARTSTOP);
  EXPECT_EQ(MPI_T_pvar_reset(session_, posted), MPI_T_ERR_PVAR_NO_WRITE);
  const MPI_T_pvar_handle stale = posted;
  MPI_T_pvar_handle_free(session_, &posted);
  EXPECT_EQ(MPI_T_pvar_stop(session_, stale), MPI_T_ERR_INVALID_HANDLE);
  MPI_T_pvar_session_free(&session_);
  EXPECT_EQ(MPI_T_pvar_stop(session_, MPI_T_PVAR_ALL_HANDLES), MPI_T_ERR_INVALID_SESSION);
}

TEST_F(Observation, CallbacksHearOfEachMessageOfTheirCommunicatorInOrder) {
  Heard sent;
  Heard arrived;
  const auto sends = listen("message_sent", MPI_T_CB_REQUIRE_THREAD_SAFE, sent);
  const auto arrivals = listen("message_arrived", MPI_T_CB_REQUIRE_MPI_RESTRICTED, arrived);
  MPI_Barrier(comm_);
  std::vector<std::array<MPI_Count, 3>> expected;
  for (int tag = 0; tag < 100; ++tag) {
    expected.push_back({other(), tag, tag % 10 == 0 ? tag * 5000 : 4});
    exchange(static_cast<int>(expected.back()[2]), tag);
    EXPECT_EQ(sent.events.size(), expected.size());
  }
  stop_listening(sends, sent);
  stop_listening(arrivals, arrived);
  MPI_Barrier(MPI_COMM_WORLD);  // or the peer's next message may arrive while this rank still listens
  exchange(1);
  EXPECT_EQ(sent.events, expected);
  EXPECT_EQ(arrived.events, expected);
}

TEST_F(Observation, EventsWaitForACallbackThatBearsNoRestrictionAndTheRestAreCounted) {
  Heard sent;
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "capacity", "3");
  const auto handle = listen("message_sent", MPI_T_CB_REQUIRE_NONE, sent, info);
  MPI_Info_free(&info);
  for (int turn = 0; turn < 10; ++turn) exchange(1);
  EXPECT_TRUE(sent.events.empty());
  stop_listening(handle, sent);
  EXPECT_EQ(sent.events.size(), 3);
  EXPECT_EQ(sent.dropped, 7);
}

}  // namespace

// Creating and freeing an object of any kind, over and over, takes no more and more of anything.
#include <algorithm>
#include <array>
#include <climits>
#include <string>
#include <utility>

#include "tests/ranks/ranks.hpp"
#include "tests/ranks/usage.hpp"

namespace {

using namespace ranks;

struct Kind {
  const char* name;
  int rounds;
  void (*cycle)();
};

void communicators() {
  std::array<MPI_Comm, 4> made{};
  const int extent = size_of();
  const int periodic = 1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm_idup(MPI_COMM_WORLD, made.data(), &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Cart_create(made[0], 1, &extent, &periodic, 0, &made[1]);
  MPI_Intercomm_create(MPI_COMM_SELF, 0, made[1], 1 - rank_in(), 0, &made[2]);
  MPI_Intercomm_merge(made[2], 0, &made[3]);
  MPI_Comm_set_name(made[3], "a name that is too long to lie within a string");
  for (MPI_Comm& comm : made) MPI_Comm_free(&comm);
}

void sessions() {
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "lifetime", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Group_free(&group);
  MPI_Session_finalize(&session);
}

void datatypes_and_attributes() {
  std::array<MPI_Datatype, 3> made{};
  int key = MPI_KEYVAL_INVALID;
  MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, &key, nullptr);
  MPI_Type_indexed(2, std::array{1, 2}.data(), std::array{0, 5}.data(), MPI_INT, made.data());
  MPI_Type_vector(3, 1, 2, made[0], &made[1]);
  MPI_Type_commit(&made[1]);
  MPI_Type_set_attr(made[1], key, nullptr);
  MPI_Type_dup(made[1], &made[2]);
  MPI_Type_free_keyval(&key);
  for (MPI_Datatype& type : made) MPI_Type_free(&type);
}

void ignore_error(MPI_Comm* /*comm*/, int* /*code*/, ...) {}

void small_objects() {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Op operation = MPI_OP_NULL;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  void* memory = nullptr;
  int error_class = 0;
  MPI_Comm_get_info(MPI_COMM_WORLD, &info);
  MPI_Op_create([](void*, void*, int*, MPI_Datatype*) {}, 1, &operation);
  MPI_Comm_create_errhandler(ignore_error, &handler);
  MPI_Alloc_mem(100'000, info, static_cast<void*>(&memory));
  MPI_Add_error_class(&error_class);
  MPI_Add_error_string(error_class, "a text that is too long to lie within a string");
  MPI_Remove_error_string(error_class);
  MPI_Remove_error_class(error_class);
  MPI_Free_mem(memory);
  MPI_Errhandler_free(&handler);
  MPI_Op_free(&operation);
  MPI_Info_free(&info);
}

void requests() {
  const int other = 1 - rank_in();
  std::array<int, 6> values{};
  std::array<MPI_Request, 5> made{};
  MPI_Ssend_init(values.data(), 1, MPI_INT, other, 0, MPI_COMM_WORLD, made.data());
  MPI_Recv_init(&values[1], 1, MPI_INT, other, 0, MPI_COMM_WORLD, &made[1]);
  MPI_Psend_init(&values[2], 1, 1, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &made[2]);
  MPI_Precv_init(&values[3], 1, 1, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &made[3]);
  MPI_Allreduce_init(&values[4], &values[5], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &made[4]);
  MPI_Startall(made.size(), made.data());
  MPI_Pready(0, made[2]);
  MPI_Waitall(made.size(), made.data(), MPI_STATUSES_IGNORE);
  for (MPI_Request& request : made) MPI_Request_free(&request);

  MPI_Grequest_start([](void*, MPI_Status*) -> int { return MPI_SUCCESS; }, [](void*) -> int { return MPI_SUCCESS; },
                     [](void*, int) -> int { return MPI_SUCCESS; }, nullptr, made.data());
  MPI_Grequest_complete(made[0]);
  MPI_Wait(made.data(), MPI_STATUS_IGNORE);
}

void buffers_and_messages() {
  int value = 0;
  void* address = nullptr;
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Comm_attach_buffer(MPI_COMM_WORLD, MPI_BUFFER_AUTOMATIC, 0);
  MPI_Bsend(&value, 1, MPI_INT, 1 - rank_in(), 0, MPI_COMM_WORLD);
  MPI_Mprobe(1 - rank_in(), 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
  MPI_Comm_detach_buffer(MPI_COMM_WORLD, static_cast<void*>(&address), &value);
}

void windows() {
  std::array<MPI_Win, 3> made{};
  int value = 0;
  void* memory = nullptr;
  MPI_Win_allocate(64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&memory), made.data());
  MPI_Win_create(&value, sizeof value, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &made[1]);
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &made[2]);
  for (MPI_Win& window : made) {
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
  }
}

void files() {
  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(MPI_COMM_WORLD, "/proc/self/exe", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  int value = 0;
  MPI_File_read_all(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

void tool_handles() {
  int number = 0;
  MPI_Comm world = MPI_COMM_WORLD;
  MPI_T_pvar_session session = MPI_T_PVAR_SESSION_NULL;
  MPI_T_pvar_handle variable = MPI_T_PVAR_HANDLE_NULL;
  MPI_T_cvar_handle setting = MPI_T_CVAR_HANDLE_NULL;
  MPI_T_event_registration registration = nullptr;
  MPI_T_init_thread(MPI_THREAD_SINGLE, &number);
  MPI_T_pvar_session_create(&session);
  MPI_T_pvar_handle_alloc(session, 0, nullptr, &variable, &number);
  MPI_T_cvar_handle_alloc(0, nullptr, &setting, &number);
  MPI_T_event_handle_alloc(0, static_cast<void*>(&world), MPI_INFO_NULL, &registration);
  MPI_T_finalize();
}

void ports() {
  std::array<char, MPI_MAX_PORT_NAME> name{};
  MPI_Open_port(MPI_INFO_NULL, name.data());
  MPI_Close_port(name.data());
}

class Lifetime : public testing::TestWithParam<Kind> {};

TEST_P(Lifetime, LeavesNothingBehind) {
  const auto churn = [](int rounds) {
    for (int round = 0; round < rounds; ++round) GetParam().cycle();
    MPI_Barrier(MPI_COMM_WORLD);
    return Usage();
  };
  const Usage warm = churn(GetParam().rounds);
  // A pool may grow once, when the ranks first happen to be far apart. A leak grows every time.
  Usage later = warm;
  long growth = LONG_MAX;
  for (int turn = 0; turn < 4; ++turn) {
    const long before = std::exchange(later, churn(GetParam().rounds)).heap;
    growth = std::min(growth, later.heap - before);
  }
  // Less than the smallest allocation for each round.
  EXPECT_LT(growth, 16 * GetParam().rounds);
  EXPECT_LE(later.descriptors, warm.descriptors);
  EXPECT_LE(later.segments, warm.segments);
}

INSTANTIATE_TEST_SUITE_P(Of, Lifetime,
                         testing::Values(Kind{"communicators", 500, communicators}, Kind{"sessions", 500, sessions},
                                         Kind{"datatypes_and_attributes", 500, datatypes_and_attributes},
                                         Kind{"small_objects", 500, small_objects}, Kind{"requests", 500, requests},
                                         Kind{"buffers_and_messages", 500, buffers_and_messages},
                                         Kind{"windows", 100, windows}, Kind{"files", 100, files},
                                         Kind{"tool_handles", 500, tool_handles}, Kind{"ports", 500, ports}),
                         [](const testing::TestParamInfo<Kind>& kind) { return std::string(kind.param.name); });

// Or else a program that probes and then allocates, as mpi4py does, has malloc trim and regrow its heap for each
// message.
TEST(ProbedMessages, WaitInMemoryThatIsKept) {
  constexpr int size = 48 << 10;
  for (char round = 0; round < 3; ++round) {
    const std::string out(size, round);
    std::string in(size, 'x');
    const long before = Usage().heap;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Request send = MPI_REQUEST_NULL;
    MPI_Isend(out.data(), size, MPI_CHAR, 1 - rank_in(), 0, MPI_COMM_WORLD, &send);
    // A probe alone may leave the message in its ring, and so the first allocation to a later round.
    MPI_Sendrecv(nullptr, 0, MPI_CHAR, 1 - rank_in(), 1, nullptr, 0, MPI_CHAR, 1 - rank_in(), 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Probe(1 - rank_in(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT_TRUE(round == 0 || Usage().heap - before < size / 2);
    MPI_Recv(in.data(), size, MPI_CHAR, 1 - rank_in(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    EXPECT_TRUE(in == out);
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

}  // namespace

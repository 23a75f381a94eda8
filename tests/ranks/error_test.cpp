#include <climits>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "ranks.hpp"

namespace {

struct Raised {
  MPI_Comm comm;
  int code;

  bool operator==(const Raised&) const = default;
};

std::vector<Raised> raised;

void record(MPI_Comm* comm, int* code, ...) { raised.push_back({*comm, *code}); }

// The communicator is left with the only reference to the handler.
void handle_with(MPI_Comm comm, MPI_Comm_errhandler_function* function) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(function, &handler);
  MPI_Comm_set_errhandler(comm, handler);
  MPI_Errhandler_free(&handler);
  EXPECT_EQ(handler, MPI_ERRHANDLER_NULL);
}

std::string text_of(int code) {
  char text[MPI_MAX_ERROR_STRING];
  int length = -1;
  EXPECT_EQ(MPI_Error_string(code, text, &length), MPI_SUCCESS);
  EXPECT_EQ(length, std::string(text).size());
  return text;
}

int last_used_code() {
  int* last = nullptr;
  int found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last, &found);
  return *last;
}

class Errors : public testing::Test {
 protected:
  Errors() {
    raised.clear();
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
  }
  ~Errors() override { MPI_Comm_free(&comm); }

  ranks::ErrorsReturn errors_return;
  MPI_Comm comm = MPI_COMM_NULL;
  int value = 0;
};

TEST_F(Errors, AHandlerGetsTheCommunicatorAndTheCodeThatIsReturned) {
  handle_with(comm, record);
  EXPECT_EQ(MPI_Send(&value, 1, MPI_INT, 0, -5, comm), MPI_ERR_TAG);
  EXPECT_EQ(MPI_Comm_call_errhandler(comm, MPI_ERR_IO), MPI_SUCCESS);
  EXPECT_EQ(raised, (std::vector<Raised>{{comm, MPI_ERR_TAG}, {comm, MPI_ERR_IO}}));
}

TEST_F(Errors, ThoseOfNoCommunicatorGoToCommSelf) {
  handle_with(MPI_COMM_SELF, record);
  MPI_Type_size(MPI_DATATYPE_NULL, &value);
  MPI_Comm_rank(MPI_COMM_NULL, &value);
  EXPECT_EQ(raised, (std::vector<Raised>{{MPI_COMM_SELF, MPI_ERR_TYPE}, {MPI_COMM_SELF, MPI_ERR_COMM}}));
}

TEST_F(Errors, ThatOfAWaitGoesToTheRequestsCommunicatorAndNoLaterOneDoes) {
  handle_with(comm, record);
  const int pair[2] = {1, 2};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&value, 1, MPI_INT, 0, 0, comm, &request);
  MPI_Send(pair, 2, MPI_INT, 0, 0, comm);
  EXPECT_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
  EXPECT_EQ(MPI_Type_size(MPI_DATATYPE_NULL, &value), MPI_ERR_TYPE);
  EXPECT_EQ(raised, (std::vector<Raised>{{comm, MPI_ERR_TRUNCATE}}));
}

TEST_F(Errors, AFreedHandlerCanBeGotAndSetAgain) {
  handle_with(comm, record);
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_get_errhandler(comm, &handler);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  MPI_Errhandler_free(&handler);
  MPI_Comm_size(MPI_COMM_WORLD, nullptr);
  EXPECT_EQ(raised, (std::vector<Raised>{{MPI_COMM_WORLD, MPI_ERR_ARG}}));

  MPI_Comm_get_errhandler(comm, &handler);
  EXPECT_EQ(handler, MPI_ERRORS_RETURN);
  EXPECT_EQ(MPI_Errhandler_free(&handler), MPI_SUCCESS);
}

void throw_error(MPI_Comm* /*comm*/, int* /*code*/, ...) { throw std::runtime_error("handled"); }

TEST_F(Errors, AHandlersExceptionReachesTheCaller) {
  handle_with(comm, throw_error);
  EXPECT_THROW(MPI_Send(&value, -1, MPI_INT, 0, 0, comm), std::runtime_error);
}

int session_code = MPI_SUCCESS;
MPI_Session session_seen = MPI_SESSION_NULL;

void record_session(MPI_Session* session, int* code, ...) {
  session_seen = *session;
  session_code = *code;
}

TEST_F(Errors, ASessionHasItsOwnKindOfHandler) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Session_create_errhandler(record_session, &handler);
  EXPECT_EQ(MPI_Comm_set_errhandler(comm, handler), MPI_ERR_ERRHANDLER);

  EXPECT_EQ(MPI_Session_init(MPI_INFO_NULL, handler, nullptr), MPI_ERR_ARG);
  EXPECT_EQ(session_code, MPI_ERR_ARG);
  EXPECT_EQ(session_seen, MPI_SESSION_NULL);

  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
  MPI_Session_set_errhandler(session, handler);
  MPI_Session_call_errhandler(session, MPI_ERR_NAME);
  EXPECT_EQ(session_code, MPI_ERR_NAME);
  EXPECT_EQ(session_seen, session);
  MPI_Errhandler_free(&handler);
  MPI_Session_finalize(&session);
}

TEST_F(Errors, EveryStandardClassIsItsOwnCodeAndHasItsOwnText) {
  std::set<std::string> texts;
  for (int code = MPI_SUCCESS; code <= MPI_ERR_ABI; ++code) {
    EXPECT_EQ(ranks::class_of(code), code);
    EXPECT_TRUE(texts.insert(text_of(code)).second);
  }
  EXPECT_EQ(text_of(MPI_ERR_TRUNCATE), "MPI_ERR_TRUNCATE: message truncated");
  EXPECT_EQ(MPI_Error_class(-1, &value), MPI_ERR_ARG);
}

TEST_F(Errors, AProgramAddsAndRemovesClassesCodesAndStrings) {
  int error_class = 0;
  int code = 0;
  MPI_Add_error_class(&error_class);
  MPI_Add_error_code(error_class, &code);
  EXPECT_GT(error_class, MPI_ERR_LASTCODE);
  EXPECT_EQ(last_used_code(), error_class);
  EXPECT_EQ(ranks::class_of(code), error_class);
  EXPECT_EQ(text_of(code), "");
  MPI_Add_error_string(code, "the mesh is tangled");
  EXPECT_EQ(text_of(code), "the mesh is tangled");

  EXPECT_EQ(MPI_Add_error_string(MPI_ERR_TAG, "mine"), MPI_ERR_ARG);
  EXPECT_EQ(MPI_Add_error_code(code, &value), MPI_ERR_ARG);
  EXPECT_EQ(MPI_Remove_error_class(error_class), MPI_ERR_ARG);
  EXPECT_EQ(MPI_Remove_error_code(error_class), MPI_ERR_ARG);
  EXPECT_EQ(MPI_Remove_error_code(code), MPI_ERR_ARG) << "it still has its string";

  EXPECT_EQ(MPI_Remove_error_string(code), MPI_SUCCESS);
  EXPECT_EQ(text_of(code), "");
  EXPECT_EQ(MPI_Remove_error_code(code), MPI_SUCCESS);
  MPI_Add_error_string(error_class, "meshes");
  EXPECT_EQ(MPI_Remove_error_class(error_class), MPI_ERR_ARG);
  MPI_Remove_error_string(error_class);
  EXPECT_EQ(MPI_Remove_error_class(error_class), MPI_SUCCESS);
  EXPECT_EQ(MPI_Error_class(code, &value), MPI_ERR_ARG);
  EXPECT_EQ(last_used_code(), MPI_ERR_LASTCODE);
}

TEST_F(Errors, EachBadArgumentOfASendOrReceiveHasItsClass) {
  MPI_Request request = MPI_REQUEST_NULL;
  EXPECT_EQ(MPI_Send(nullptr, 1, MPI_INT, 0, 0, comm), MPI_ERR_BUFFER);
  EXPECT_EQ(MPI_Send(MPI_IN_PLACE, 1, MPI_INT, 0, 0, comm), MPI_ERR_BUFFER);
  EXPECT_EQ(MPI_Send(&value, -1, MPI_INT, 0, 0, comm), MPI_ERR_COUNT);
  EXPECT_EQ(MPI_Send_c(&value, INT64_MAX / 2, MPI_INT, 0, 0, comm), MPI_ERR_COUNT);
  EXPECT_EQ(MPI_Send(&value, 1, MPI_DATATYPE_NULL, 0, 0, comm), MPI_ERR_TYPE);
  EXPECT_EQ(MPI_Send(&value, 1, reinterpret_cast<MPI_Datatype>(&value), 0, 0, comm), MPI_ERR_TYPE);
  EXPECT_EQ(MPI_Send(&value, 1, MPI_INT, 1, 0, comm), MPI_ERR_RANK);
  EXPECT_EQ(MPI_Send(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm), MPI_ERR_RANK);
  EXPECT_EQ(MPI_Send(&value, 1, MPI_INT, 0, MPI_ANY_TAG, comm), MPI_ERR_TAG);
  EXPECT_EQ(MPI_Send(&value, 1, MPI_INT, 0, 0, nullptr), MPI_ERR_COMM);
  EXPECT_EQ(MPI_Irecv(&value, 1, MPI_INT, MPI_ROOT, 0, comm, &request), MPI_ERR_RANK);
  EXPECT_EQ(MPI_Irecv(&value, 1, MPI_INT, 0, -1, comm, &request), MPI_ERR_TAG);
  EXPECT_EQ(MPI_Irecv(&value, 1, MPI_INT, 0, 0, comm, nullptr), MPI_ERR_ARG);
  EXPECT_EQ(MPI_Waitall(-1, &request, MPI_STATUSES_IGNORE), MPI_ERR_COUNT);
  EXPECT_EQ(MPI_Waitall(1, nullptr, MPI_STATUSES_IGNORE), MPI_ERR_ARG);
  EXPECT_EQ(MPI_Bcast(&value, 1, MPI_INT, MPI_ROOT, comm), MPI_ERR_ROOT);
}

TEST_F(Errors, WhatHoldsNoDataNeedsNoPointerOrType) {
  EXPECT_EQ(MPI_Send(nullptr, 0, MPI_DATATYPE_NULL, MPI_PROC_NULL, 0, comm), MPI_SUCCESS);
  EXPECT_EQ(MPI_Waitall(0, nullptr, MPI_STATUSES_IGNORE), MPI_SUCCESS);
}

TEST_F(Errors, ADatatypeServesFromItsCommitUntilItsFree) {
  const int one = 1;
  MPI_Aint address = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Get_address(&value, &address);
  MPI_Type_create_hindexed(1, &one, &address, MPI_INT, &type);
  const auto send = [this, type] { return MPI_Send(MPI_BOTTOM, 1, type, MPI_PROC_NULL, 0, comm); };
  EXPECT_EQ(send(), MPI_ERR_TYPE);
  MPI_Type_commit(&type);
  EXPECT_EQ(send(), MPI_SUCCESS);
  MPI_Type_free(&type);
  EXPECT_EQ(send(), MPI_ERR_TYPE);
}

TEST_F(Errors, AnOutputThatNoIntHoldsIsUndefined) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Count size = 0;
  MPI_Type_contiguous(INT_MAX, MPI_INT, &type);
  EXPECT_EQ(MPI_Type_size(type, &value), MPI_SUCCESS);
  EXPECT_EQ(value, MPI_UNDEFINED);
  MPI_Type_size_c(type, &size);
  EXPECT_EQ(size, MPI_Count{4} * INT_MAX);
  MPI_Type_free(&type);
}

}  // namespace

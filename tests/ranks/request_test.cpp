#include <array>
#include <thread>

#include "tests/ranks/traffic.hpp"

namespace ranks {
namespace {

using Requests = Pairs;

bool cancelled(MPI_Request& request) {
  MPI_Status status;
  int flag = 0;
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &flag);
  return flag != 0;
}

TEST_F(Requests, AnUnmatchedReceiveIsCancelled) {
  int in = 0;
  MPI_Request request;
  MPI_Irecv(&in, 1, MPI_INT, MPI_ANY_SOURCE, 1, world, &request);
  EXPECT_TRUE(cancelled(request));
  meet();
  MPI_Sendrecv(&rank, 1, MPI_INT, partner, 1, &in, 1, MPI_INT, partner, 1, world, ignore);
  EXPECT_EQ(in, partner);
}

TEST_F(Requests, AnExchangeWithNoAnswerIsCancelled) {
  int in = 0;
  MPI_Request request;
  MPI_Isendrecv(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, &in, 1, MPI_INT, partner, 1, world, &request);
  EXPECT_TRUE(cancelled(request));
}

TEST_F(Requests, ASendIsEitherCancelledOrDelivered) {
  for (const auto isend : {MPI_Isend, MPI_Issend}) {
    for (const int size : border_sizes) {
      Bytes data(size);
      MPI_Request request;
      isend(data.data(), size, MPI_BYTE, partner, 2, world, &request);
      int gone = cancelled(request);
      if (isend == MPI_Issend || size > 300000) {
        EXPECT_TRUE(gone) << size;
      }
      MPI_Sendrecv_replace(&gone, 1, MPI_INT, partner, 3, partner, 3, world, ignore);
      int found = 0;
      MPI_Iprobe(partner, 2, world, &found, ignore);
      EXPECT_NE(found, gone) << size;
      if (found != 0) MPI_Recv(data.data(), size, MPI_BYTE, partner, 2, world, ignore);
      meet();
    }
  }
}

TEST_F(Requests, AMatchedSendIsNotCancelled) {
  const Bytes out = patterned(1100000, 1);
  Bytes in(out.size());
  MPI_Request send;
  MPI_Request receive;
  MPI_Irecv(in.data(), 1100000, MPI_BYTE, partner, 0, world, &receive);
  meet();
  MPI_Issend(out.data(), 1100000, MPI_BYTE, partner, 0, world, &send);
  EXPECT_FALSE(cancelled(send));
  meet();
  EXPECT_FALSE(cancelled(receive));
  EXPECT_EQ(in, out);
}

TEST_F(Requests, NullAndInactiveRequestsAreNothingToWaitFor) {
  std::array<MPI_Request, 2> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  MPI_Recv_init(nullptr, 0, MPI_INT, partner, 0, world, &requests[1]);
  int index = 0;
  int flag = 0;
  std::array<int, 2> indices{};
  MPI_Status status{1, 1, 1, {}};
  MPI_Waitany(2, requests.data(), &index, &status);
  EXPECT_EQ(index, MPI_UNDEFINED);
  EXPECT_EQ(status.MPI_SOURCE, MPI_ANY_SOURCE);
  EXPECT_EQ(status.MPI_TAG, MPI_ANY_TAG);
  MPI_Testany(2, requests.data(), &index, &flag, ignore);
  EXPECT_TRUE(flag);
  MPI_Waitsome(2, requests.data(), &index, indices.data(), MPI_STATUSES_IGNORE);
  EXPECT_EQ(index, MPI_UNDEFINED);
  MPI_Testall(2, requests.data(), &flag, MPI_STATUSES_IGNORE);
  EXPECT_TRUE(flag);
  EXPECT_NE(requests[1], MPI_REQUEST_NULL);
  MPI_Request_free(&requests[1]);
}

TEST_F(Requests, OnlyThoseThatAreDoneAreReported) {
  MPI_Comm other;
  MPI_Comm_dup(world, &other);
  std::array<MPI_Request, 3> requests{};
  std::array<MPI_Status, 3> statuses{};
  std::array<int, 3> indices{};
  for (int tag = 0; tag < 3; ++tag)
    MPI_Irecv(nullptr, 0, MPI_INT, partner, tag, tag == 2 ? other : world, &requests[tag]);
  int count = -1;
  int flag = 1;
  MPI_Testsome(3, requests.data(), &count, indices.data(), statuses.data());
  EXPECT_EQ(count, 0);
  meet();
  MPI_Send(nullptr, 0, MPI_INT, partner, 2, other);
  do {
    MPI_Request_get_status_any(3, requests.data(), &count, &flag, statuses.data());
  } while (flag == 0);
  EXPECT_EQ(count, 2);
  MPI_Testall(3, requests.data(), &flag, statuses.data());
  EXPECT_FALSE(flag);
  MPI_Waitsome(3, requests.data(), &count, indices.data(), statuses.data());
  EXPECT_EQ(count, 1);
  EXPECT_EQ(indices[0], 2);
  EXPECT_EQ(statuses[0].MPI_TAG, 2);
  EXPECT_EQ(requests[2], MPI_REQUEST_NULL);
  meet();
  MPI_Send(nullptr, 0, MPI_INT, partner, 1, world);
  MPI_Waitany(3, requests.data(), &count, ignore);
  EXPECT_EQ(count, 1);
  EXPECT_TRUE(cancelled(requests[0]));
  MPI_Comm_free(&other);
}

TEST_F(Requests, AFailureAmongSeveralIsInItsStatusAndOnItsCommunicator) {
  MPI_Comm lenient;
  MPI_Comm_dup(world, &lenient);
  MPI_Comm_set_errhandler(lenient, MPI_ERRORS_RETURN);
  const std::array<int, 2> out{};
  std::array<int, 3> data{};
  std::array<MPI_Request, 3> requests{};
  std::array<MPI_Status, 3> statuses{};
  for (int tag = 0; tag < 3; ++tag) {
    statuses[tag].MPI_ERROR = -1;
    MPI_Irecv(&data[tag], 1, MPI_INT, partner, tag, lenient, &requests[tag]);
    MPI_Send(out.data(), tag == 1 ? 2 : 1, MPI_INT, partner, tag, lenient);
  }
  MPI_Comm_free(&lenient);
  EXPECT_EQ(class_of(MPI_Waitall(3, requests.data(), statuses.data())), MPI_ERR_IN_STATUS);
  EXPECT_EQ(statuses[0].MPI_ERROR, MPI_SUCCESS);
  EXPECT_EQ(class_of(statuses[1].MPI_ERROR), MPI_ERR_TRUNCATE);
  EXPECT_EQ(statuses[2].MPI_ERROR, MPI_SUCCESS);
}

TEST_F(Requests, AStaleHandleIsRefused) {
  const ErrorsReturn errors_return;
  MPI_Request request;
  MPI_Irecv(nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, world, &request);
  MPI_Request stale = request;
  MPI_Wait(&request, ignore);
  MPI_Irecv(nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, world, &request);
  EXPECT_EQ(class_of(MPI_Wait(&stale, ignore)), MPI_ERR_REQUEST);
  EXPECT_EQ(class_of(MPI_Start(&request)), MPI_ERR_REQUEST);
  EXPECT_EQ(MPI_Wait(&request, ignore), MPI_SUCCESS);
}

TEST_F(Requests, AFreedSendStillArrives) {
  const Bytes out = patterned(700000, 2);
  Bytes in(out.size());
  MPI_Request request;
  MPI_Isend(out.data(), 700000, MPI_BYTE, partner, 0, world, &request);
  MPI_Request_free(&request);
  MPI_Recv(in.data(), 700000, MPI_BYTE, partner, 0, world, ignore);
  meet();
  EXPECT_EQ(in, out);
}

struct Calls {
  int queries = 0;
  int frees = 0;
  int cancels = 0;
};

MPI_Request start_generalized(Calls& calls) {
  MPI_Request request;
  MPI_Grequest_start(
      [](void* state, MPI_Status* status) {
        ++static_cast<Calls*>(state)->queries;
        return MPI_Status_set_elements(status, MPI_INT, 3);
      },
      [](void* state) { return ++static_cast<Calls*>(state)->frees, +MPI_SUCCESS; },
      [](void* state, int) { return ++static_cast<Calls*>(state)->cancels, +MPI_SUCCESS; }, &calls, &request);
  return request;
}

TEST_F(Requests, AGeneralizedRequestEndsWhenAnotherThreadCompletesIt) {
  Calls calls;
  MPI_Request request = start_generalized(calls);
  MPI_Cancel(&request);
  const std::jthread completer([request] { MPI_Grequest_complete(request); });
  MPI_Status status;
  MPI_Wait(&request, &status);
  EXPECT_EQ(count_of(status, MPI_INT), 3);
  EXPECT_EQ(std::tuple(calls.queries, calls.frees, calls.cancels), std::tuple(1, 1, 1));
}

TEST_F(Requests, AFreedGeneralizedRequestLastsUntilItIsCompleted) {
  Calls calls;
  MPI_Request request = start_generalized(calls);
  MPI_Request copy = request;
  MPI_Request_free(&request);
  EXPECT_EQ(calls.frees, 0);
  MPI_Grequest_complete(copy);
  EXPECT_EQ(std::tuple(calls.queries, calls.frees), std::tuple(0, 1));
}

}  // namespace
}  // namespace ranks

// Collectives whose ranks disagree end with an error on those that would wait for ever. Late ranks are no mistake.
#include <chrono>
#include <thread>

#include "collective_forms.hpp"

namespace ranks {
namespace {

// What a failed collective leaves behind stays with its communicator.
class Mistake : public EveryForm {
 protected:
  Mistake() {
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  }
  ~Mistake() override {
    int ranks = 1;
    EXPECT_EQ(MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, comm), MPI_SUCCESS);
    EXPECT_EQ(ranks, size);
    MPI_Comm_free(&comm);
  }

  static constexpr int long_count = 300'000;
  MPI_Comm comm = MPI_COMM_NULL;
  Ints out = Ints(std::size_t{long_count} * size, 1);
  Ints in = Ints(out.size());
};

using MistakeInAnyForm = Mistake;
INSTANTIATE_TEST_SUITE_P(, Mistake, testing::Values(Form::blocking));
INSTANTIATE_TEST_SUITE_P(, MistakeInAnyForm, testing::Values(Form::blocking, Form::nonblocking, Form::persistent));

TEST_P(MistakeInAnyForm, RanksThatWaitForARefusedRootAreTold) {
  const int error = COLLECTIVE(Scatter, scatter, out.data(), -1, MPI_INT, in.data(), 1, MPI_INT, 0, comm);
  EXPECT_EQ(class_of(error), rank == 0 ? MPI_ERR_COUNT : MPI_ERR_NOT_SAME);
}

TEST_P(Mistake, LongSendsToARefusedRootAreTakenBack) {
  const int error = MPI_Gather(out.data(), long_count, MPI_INT, nullptr, long_count, MPI_INT, 0, comm);
  EXPECT_EQ(class_of(error), rank == 0 ? MPI_ERR_BUFFER : MPI_ERR_NOT_SAME);
}

TEST_P(Mistake, ARankWithNoDataLeavesNobodyWaiting) {
  const int error = MPI_Allreduce(out.data(), in.data(), rank == 1 ? 0 : 1, MPI_INT, MPI_SUM, comm);
  EXPECT_EQ(class_of(error), rank == 1 ? MPI_SUCCESS : MPI_ERR_NOT_SAME);
}

TEST_P(Mistake, LengthsOnBothSidesOfACrossoverFail) {
  const int count = rank == 1 ? 1 : long_count;
  const int error = MPI_Alltoall(out.data(), count, MPI_INT, in.data(), count, MPI_INT, comm);
  EXPECT_NE(error, MPI_SUCCESS);
}

TEST_P(Mistake, RanksThatEachExpectWhatTheOtherNeverSendsAreTold) {
  const Ints none(size);
  Ints expected(size);
  if (rank < 2) expected[1 - rank] = 1;
  const int error = MPI_Alltoallv(out.data(), none.data(), none.data(), MPI_INT, in.data(), expected.data(),
                                  none.data(), MPI_INT, comm);
  EXPECT_EQ(class_of(error), rank < 2 ? MPI_ERR_NOT_SAME : MPI_SUCCESS);
}

TEST_P(Mistake, RanksThatNameEachOtherAsTheRootAreTold) {
  EXPECT_EQ(class_of(MPI_Bcast(in.data(), 1, MPI_INT, rank == 0 ? 1 : 0, comm)), MPI_ERR_NOT_SAME);
}

TEST_P(Mistake, ALateRankIsWaitedFor) {
  std::array<MPI_Request, 3> requests{};
  Ints shared(long_count, rank);
  int sum = 0;
  const auto dawdle = [&](int late) {
    if (rank == late) std::this_thread::sleep_for(std::chrono::milliseconds(350));
  };
  dawdle(1);
  MPI_Ibcast(shared.data(), long_count, MPI_INT, 1, comm, &requests[0]);
  MPI_Igather(out.data(), long_count, MPI_INT, in.data(), long_count, MPI_INT, 1, comm, &requests[1]);
  dawdle(1);
  MPI_Iallreduce(out.data(), &sum, 1, MPI_INT, MPI_SUM, comm, &requests[2]);
  EXPECT_EQ(MPI_Waitall(3, requests.data(), MPI_STATUSES_IGNORE), MPI_SUCCESS);
  EXPECT_EQ(shared, Ints(long_count, 1));
  EXPECT_EQ(in, rank == 1 ? out : Ints(out.size()));
  EXPECT_EQ(sum, size);
}

}  // namespace
}  // namespace ranks

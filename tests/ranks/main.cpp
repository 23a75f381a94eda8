// The main of every multi-rank test program. All ranks run all tests; rank 0 reports, and the others add their
// failures.
#include <gtest/gtest.h>
#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

class FailurePrinter : public testing::EmptyTestEventListener {
 public:
  explicit FailurePrinter(int rank) : rank_(rank) {}

  void OnTestStart(const testing::TestInfo& test) override { test_ = &test; }

  // Prints at once, because a rank that gives up on a test may leave the others waiting in it for ever.
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    std::printf("%s:%d: Failure on rank %d in %s\n%s\n", result.file_name() != nullptr ? result.file_name() : "",
                result.line_number(), rank_, test_ != nullptr ? test_->name() : "set-up", result.message());
    std::fflush(stdout);
  }

 private:
  int rank_;
  const testing::TestInfo* test_ = nullptr;
};

int run_tests(int rank) {
  if (rank != 0) {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    delete listeners.Release(listeners.default_xml_generator());
    listeners.Append(new FailurePrinter(rank));
  }
  return RUN_ALL_TESTS();
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (argc > 1 && std::string_view(argv[1]) == "--no-world") {
    const char* rank = std::getenv("PMI_RANK");
    return run_tests(rank != nullptr ? std::atoi(rank) : 0);
  }
  int provided = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int status = run_tests(rank);
  MPI_Finalize();
  return status;  // mpiexec fails if any rank does
}

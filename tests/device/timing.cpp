// Times messages and a reduction between the GPU buffers of two ranks, and holds them to their targets.
// tools/check-gpu runs it. The argument is the library that gives the GPU; a second one divides the repetitions.
#include <dlfcn.h>
#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "tests/device/gpu.hpp"

namespace {

constexpr int long_size = 64 << 20;
constexpr int strided_count = 2 << 20;
constexpr double microseconds = 1e6;

class Timing {
 public:
  Timing(gpu::Gpu& gpu, int rank, int haste) : gpu_(gpu), rank_(rank), haste_(haste) {}

  // Says whether all targets were met.
  bool run() {
    for (int size = 8; size < long_size; size *= 8) {
      const double time = one_way(size);
      if (rank_ == 0)
        std::printf("%10d B one way %12.1f us %10.2f GB/s\n", size, time * microseconds, size / time / 1e9);
    }
    const double sum =
        median(20, [&] { MPI_Allreduce(data_, other_, long_size / 4, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD); });
    if (rank_ == 0) std::printf("a sum of 64 MiB of floats %8.1f us\n", sum * microseconds);

    const double latency = one_way(8) * microseconds;
    const double copy = median(50, [&] { rank_ == 0 ? gpu_.copy(other_, data_, long_size) : void(); });
    const double share = 100 * copy / one_way(long_size);
    const double gain = strided(true) / strided(false);
    report("8 B one way, in us", latency, "under 10", latency < 10);
    report("64 MiB, in % of the rate of a copy on the GPU", share, "80 or more", share >= 80);
    report("every second double, against staging by hand", gain, "5 times or more", gain >= 5);
    return met_;
  }

 private:
  // In seconds, after some rounds that set up queues and mappings.
  double median(int repetitions, auto action) const {
    constexpr int warm_up = 5;
    std::vector<double> times(std::max(repetitions / haste_, 1));
    MPI_Barrier(MPI_COMM_WORLD);
    for (int round = 0; round < std::max(warm_up / haste_, 1); ++round) action();
    for (double& time : times) {
      const double start = MPI_Wtime();
      action();
      time = MPI_Wtime() - start;
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
  }

  double ping_pong(int repetitions, auto send, auto receive) const {
    return median(repetitions, [&] { rank_ == 0 ? (send(), receive()) : (receive(), send()); }) / 2;
  }

  double one_way(int size) const {
    return ping_pong(
        size <= 1 << 20 ? 1000 : 50, [&] { MPI_Send(data_, size, MPI_BYTE, 1 - rank_, 0, MPI_COMM_WORLD); },
        [&] { MPI_Recv(other_, size, MPI_BYTE, 1 - rank_, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); });
  }

  // From a vector type into a contiguous buffer. By hand, both ends go through pinned memory.
  double strided(bool by_hand) const {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_vector(strided_count, 1, 2, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    constexpr std::size_t size = strided_count * sizeof(double);
    const auto send = [&] {
      if (by_hand) gpu_.copy(pinned_, data_, 2 * size);
      MPI_Send(by_hand ? pinned_ : data_, 1, type, 1 - rank_, 0, MPI_COMM_WORLD);
    };
    const auto receive = [&] {
      MPI_Recv(by_hand ? pinned_ : other_, strided_count, MPI_DOUBLE, 1 - rank_, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      if (by_hand) gpu_.copy(other_, pinned_, size);
    };
    const double time = ping_pong(20, send, receive);
    MPI_Type_free(&type);
    return time;
  }

  void report(const char* what, double value, const char* target, bool met) {
    if (rank_ != 0) return;
    std::printf("%-48s %8.1f  target: %-16s %s\n", what, value, target, met ? "met" : "MISSED");
    met_ = met_ && met;
  }

  gpu::Gpu& gpu_;
  int rank_;
  int haste_;
  void* data_ = gpu_.allocate(long_size, gpu::Flavour::plain);
  void* other_ = gpu_.allocate(long_size, gpu::Flavour::plain);
  void* pinned_ = gpu_.allocate_pinned(long_size);
  bool met_ = true;
};

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  void* const library = argc > 1 && size == 2 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  if (library == nullptr) {
    std::fprintf(stderr, "usage: mpiexec -n 2 timing GPU_LIBRARY [HASTE], with a library that can be loaded\n");
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  gpu::Gpu& gpu = *reinterpret_cast<decltype(&open_gpu)>(dlsym(library, "open_gpu"))(rank);
  const bool met = Timing(gpu, rank, argc > 2 ? std::max(std::atoi(argv[2]), 1) : 1).run();
  MPI_Finalize();
  return met ? 0 : 1;
}

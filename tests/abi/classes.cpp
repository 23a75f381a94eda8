// Uses the C++ bindings through objects of the library's, so that calls go through its virtual tables. Two ranks.
#include <mpi.h>

#include <cstdio>

#define EXPECT(condition) \
  ((condition) ? void()   \
               : (std::fprintf(stderr, "line %d: %s\n", __LINE__, #condition), void(MPI_Abort(MPI_COMM_WORLD, 1))))

namespace {

int handled = 0;
int deleted = 0;

void subtract(const void* in, void* inout, int count, const MPI::Datatype& type) {
  EXPECT(count == 1 && type == MPI::INT && type.Get_size() == 4);
  *static_cast<int*>(inout) = *static_cast<const int*>(in) - *static_cast<int*>(inout);
}

void handle(MPI::Comm& comm, int* code, ...) { handled = comm.Get_size() * 100 + MPI::Get_error_class(*code); }

int forget(MPI::Comm& comm, int /*key*/, void* /*value*/, void* /*state*/) {
  deleted = dynamic_cast<MPI::Cartcomm*>(&comm) != nullptr ? 2 : 1;
  return MPI::SUCCESS;
}

void messages(const MPI::Intracomm& world) {
  const int rank = world.Get_rank();
  int got = -1;
  MPI::Status status;
  MPI::Request request = world.Irecv(&got, 1, MPI::INT, MPI::ANY_SOURCE, 3);
  world.Send(&rank, 1, MPI::INT, 1 - rank, 3);
  static_cast<MPI::Request*>(&request)->Wait(status);
  EXPECT(got == 1 - rank && status.Get_source() == got && status.Get_count(MPI::INT) == 1);

  MPI::Op operation;
  operation.Init(subtract, false);
  got = 10 + 3 * rank;
  world.Allreduce(MPI::IN_PLACE, &got, 1, MPI::INT, operation);
  operation.Free();
  EXPECT(got == -3);

  char packed[16];
  int position = 0;
  const MPI::Datatype& type = MPI::INT;
  type.Pack(&rank, 1, packed, sizeof packed, position, world);
  position = 0;
  type.Unpack(packed, sizeof packed, &got, 1, position, world);
  EXPECT(got == rank && position == 4 && type.Pack_size(3, world) >= 12);

  const int ones[] = {1, 1};
  const int places[] = {0, 4};
  const MPI::Datatype types[] = {MPI::INT, MPI::INT};
  const int sent[] = {rank, rank};
  int ranks[2] = {};
  world.Alltoallw(sent, ones, places, types, ranks, ones, places, types);
  EXPECT(ranks[0] == 0 && ranks[1] == 1);
}

void grids(const MPI::Intracomm& world) {
  const int extents[] = {2, 1};
  const bool periodic[] = {false, true};
  MPI::Cartcomm grid = world.Create_cart(2, extents, periodic, false);
  const MPI::Cartcomm& clone = grid.Clone();
  int found[4] = {};
  bool periods[] = {true, false};
  clone.Get_topo(2, found, periods, found + 2);
  EXPECT(!periods[0] && periods[1] && found[2] == world.Get_rank() && clone.Sub(periodic).Get_size() == 1);
  grid.Set_attr(MPI::Comm::Create_keyval(MPI::Comm::NULL_COPY_FN, forget, nullptr), nullptr);
  grid.Free();
  EXPECT(deleted == 2);
}

void errors(MPI::Intracomm& world) {
  world.Set_errhandler(MPI::Comm::Create_errhandler(handle));
  world.Send(&handled, 1, MPI::INT, 7, 0);
  EXPECT(handled == 200 + MPI::ERR_RANK);
  world.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
  int caught = 0;
  try {
    world.Bcast(&handled, 1, MPI::INT, 7);
  } catch (MPI::Exception& exception) {
    caught = exception.Get_error_class();
  }
  EXPECT(caught == MPI::ERR_ROOT);
  MPI::Win window = MPI::Win::Create(&handled, 4, 1, MPI::INFO_NULL, world);
  window.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
  window.Free();
}

}  // namespace

int main(int count, char** arguments) {
  MPI::Init(count, arguments);
  messages(MPI::COMM_WORLD);
  grids(MPI::COMM_WORLD);
  errors(MPI::COMM_WORLD);
  char version[MPI_MAX_LIBRARY_VERSION_STRING];
  MPI_Get_library_version(version, &count);
  std::printf("%d: %s\n", MPI::COMM_WORLD.Get_rank(), version);
  MPI::Finalize();
}

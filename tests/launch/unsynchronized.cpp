// Aborts with text in a buffer that only std::cout knows of.
#include <mpi.h>

#include <iostream>

int main() {
  std::ios::sync_with_stdio(false);
  MPI_Init(nullptr, nullptr);
  std::cout << "from cout\n";
  MPI_Abort(MPI_COMM_WORLD, 3);
}

! Each rank swaps its outermost rows, which are not contiguous, with its neighbours in a ring.
program halo
  use mpi_f08
  implicit none
  integer, parameter :: n = 8
  integer, asynchronous :: grid(0:n + 1, n)
  type(MPI_Request) :: requests(4)
  integer :: rank, ranks, above, below

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  above = modulo(rank - 1, ranks)
  below = modulo(rank + 1, ranks)
  grid = rank

  call MPI_Irecv(grid(0, :), n, MPI_INTEGER, above, 0, MPI_COMM_WORLD, requests(1))
  call MPI_Irecv(grid(n + 1, :), n, MPI_INTEGER, below, 1, MPI_COMM_WORLD, requests(2))
  call MPI_Isend(grid(n, :), n, MPI_INTEGER, below, 0, MPI_COMM_WORLD, requests(3))
  call MPI_Isend(grid(1, :), n, MPI_INTEGER, above, 1, MPI_COMM_WORLD, requests(4))
  call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE)

  if (rank == 0) print '(a, i0, a, i0)', 'rank 0 has rows from ranks ', grid(0, n), ' and ', grid(n + 1, n)
  call MPI_Finalize()
end program

"""Passes CuPy's arrays to mpi4py, which has started MPI before there is a driver. tools/check-gpu runs it."""

import importlib

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.Get_rank(), world.Get_size()
after, before = (rank + 1) % size, (rank - 1) % size
for _ in range(2000):
    world.Sendrecv(bytearray(8), after, recvbuf=bytearray(8), source=before)

cupy = importlib.import_module("cupy")
cupy.cuda.Device(rank % cupy.cuda.runtime.getDeviceCount()).use()
finish = cupy.cuda.get_current_stream().synchronize

for count in (1, 1000, 100_000, 10_000_000):
    for _ in range(3):
        # Without the pool, the arrays of each round are new allocations, often at the former addresses.
        cupy.get_default_memory_pool().free_all_blocks()
        own = cupy.arange(count, dtype="i8") + rank
        got = cupy.zeros_like(own)
        finish()
        for _ in range(3):
            world.Sendrecv(own, after, recvbuf=got, source=before)
        assert bool((got == own - rank + before).all())
        world.Allreduce(own, got, MPI.SUM)
        assert bool((got == size * (own - rank) + sum(range(size))).all())
        world.Bcast(got, root=size - 1)
        del own, got

matrix = cupy.arange(1000 * 1000, dtype="f8").reshape(1000, 1000) + rank
column = cupy.zeros(1000, dtype="f8")
first_column = MPI.DOUBLE.Create_vector(1000, 1, 1000).Commit()
finish()
world.Sendrecv([matrix, 1, first_column], after, recvbuf=column, source=before)
assert bool((column == matrix[:, 0] - rank + before).all())
first_column.Free()

if rank == 0:
    print("mpi4py and CuPy work")

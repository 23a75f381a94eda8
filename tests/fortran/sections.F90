! Holds mpi_f08's array sections to what Fortran's own array assignment does, on two ranks.
#include "interface.inc"

module sections
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  integer, parameter :: address = MPI_ADDRESS_KIND, side = 7
  integer :: rank, other, seed = 1
  integer, target, asynchronous :: cube(side, side, side), model(side, side, side)

contains

  subroutine failed(line)
    integer :: line
    print '(a, i0, a, i0)', 'failed at line ', line, ' with seed ', seed
    error stop
  end

  ! The same on both ranks.
  integer function below(limit)
    integer :: limit
    seed = int(mod(48271_8 * seed, 2147483647_8))
    below = mod(seed, limit)
  end

  subroutine choose(part, model_part)
    integer, pointer :: part(:, :, :), model_part(:, :, :)
    integer :: from(3), to(3), by(3), d
    do d = 1, 3
      from(d) = 1 + below(side)
      to(d) = 1 + below(side)
      by(d) = sign(1 + below(3), to(d) - from(d))
      if (below(3) /= 0) cycle
      from(d) = 1
      to(d) = side
      by(d) = 1
    end do
    part => cube(from(1):to(1):by(1), from(2):to(2):by(2), from(3):to(3):by(3))
    model_part => model(from(1):to(1):by(1), from(2):to(2):by(2), from(3):to(3):by(3))
    cube = reshape([(1000 * rank + d, d = 1, size(cube))], shape(cube))
    model = cube
  end

  ! A datatype, and which elements of an array without gaps `count` of it reach, in order.
  subroutine choose_type(elements, type, count, reached)
    integer :: elements, count, n
    type(MPI_Datatype) :: type
    integer, allocatable :: reached(:)
    select case (merge(below(4), 0, elements >= 3))
    case (0)
      call MPI_Type_dup(MPI_INTEGER, type)
      count = 1 + below(elements)
      reached = [(n, n = 1, count)]
    case (1)
      call MPI_Type_dup(MPI_2INTEGER, type)
      count = 1 + below(elements / 2)
      reached = [(n, n = 1, 2 * count)]
    case (2)
      call MPI_Type_vector(2, 1, 2, MPI_INTEGER, type)
      count = 1 + below(elements / 3)
      reached = [(3 * n - 2, 3 * n, n = 1, count)]
    case (3)
      call MPI_Type_create_struct(2, [1, 2], [8_address, 0_address], [MPI_INTEGER, MPI_REAL], type)
      count = 1 + below(elements / 3)
      reached = [(3 * n, 3 * n - 2, 3 * n - 1, n = 1, count)]
    end select
    call MPI_Type_commit(type)
  end

  subroutine messages()
    integer, pointer, asynchronous :: part(:, :, :), model_part(:, :, :)
    integer, allocatable :: reached(:), flat(:), packed(:)
    type(MPI_Datatype) :: type
    type(MPI_Request) :: request
    type(MPI_Status) :: status
    integer :: count, received
    call choose(part, model_part)
    call choose_type(size(part), type, count, reached)
    flat = pack(model_part, .true.)
    allocate(packed(size(reached)))
    call MPI_Isend(part, count, type, other, 0, MPI_COMM_WORLD, request)
    call MPI_Recv(packed, 4 * size(packed), MPI_PACKED, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    CHECK(all(packed - 1000 * other == flat(reached) - 1000 * rank))

    call MPI_Irecv(part, count, type, other, 0, MPI_COMM_WORLD, request)
    call MPI_Send(packed, 4 * size(packed), MPI_PACKED, other, 0, MPI_COMM_WORLD)
    call MPI_Send(-packed, 4 * size(packed), MPI_PACKED, other, 1, MPI_COMM_WORLD)
    call MPI_Wait(request, status)
    call MPI_Get_count(status, type, received)
    CHECK(received == count .and. all(cube == model))
    call MPI_Recv(part, int(count, MPI_COUNT_KIND), type, other, 1, MPI_COMM_WORLD, status)
    flat(reached) = -flat(reached)
    model_part = reshape(flat, shape(model_part))
    CHECK(all(cube == model))
    call MPI_Type_free(type)
  end

  subroutine reductions()
    integer, pointer, asynchronous :: part(:, :, :), model_part(:, :, :)
    type(MPI_Request) :: request
    type(MPI_Status) :: status
    call choose(part, model_part)
    call MPI_Allreduce(model_part, part, size(part), MPI_INTEGER, MPI_MIN, MPI_COMM_WORLD)
    model_part = model_part - 1000 * rank
    CHECK(all(cube == model))
    call MPI_Iallreduce(MPI_IN_PLACE, part, size(part), MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, request)
    call wait_in_c(request, status)
    model_part = 2 * model_part
    CHECK(all(cube == model))
    call MPI_Allreduce_init(MPI_IN_PLACE, part, size(part), MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, request)
    part = rank + 1
    call MPI_Start(request)
    call MPI_Wait(request, status)
    part = part + rank
    call MPI_Start(request)
    call MPI_Wait(request, status)
    call MPI_Request_free(request)
    model_part = 7
    CHECK(all(cube == model))
  end

  subroutine blocks()
    integer, asynchronous :: rows(2, 4)
    type(MPI_Request) :: request
    rows(1, :) = rank + [10, 20, 30, 40]
    rows(2, :) = -1
    call MPI_Igather(rows(1, ::2), 2, MPI_INTEGER, rows(2, :), 2, MPI_INTEGER, 0, MPI_COMM_WORLD, request)
    if (rank /= 0) rows(2, :) = 5
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    CHECK(all(rows(2, :) == merge([10, 30, 11, 31], [5, 5, 5, 5], rank == 0)))
    call MPI_Bcast(rows(2, 4:1:-1), 3, MPI_INTEGER, 0, MPI_COMM_WORLD)
    CHECK(all(rows(2, :) == [merge(10, 5, rank == 0), 30, 11, 31]))
  end

  ! The other rank's array has no memory, and still the bounds of a section.
  subroutine only_at_the_root()
    integer, target :: rows(2, 2)
    integer, pointer :: gathered(:)
    rows = -1
    gathered => rows(1, :)
    if (rank /= 0) nullify(gathered)
    call MPI_Gather(rank, 1, MPI_INTEGER, gathered, 1, MPI_INTEGER, 0, MPI_COMM_WORLD)
    CHECK(all(rows(1, :) == merge([0, 1], [-1, -1], rank == 0)))
  end

  ! The type of the first section must outlast the making of the second's, however many have been made since its own.
  subroutine many_shapes()
    integer :: rows(3, 100), length
    do length = 2, size(rows, 2)
      rows = rank
      call MPI_Sendrecv(rows(1, :2), 2, MPI_INTEGER, other, 0, rows(2, :length), length, MPI_INTEGER, other, 0, &
                        MPI_COMM_WORLD, MPI_STATUS_IGNORE)
      CHECK(all(rows(2, :2) == other) .and. count(rows == other) == 2)
    end do
  end

  subroutine windows()
    integer, asynchronous :: shown(4), rows(2, 4)
    type(MPI_Win) :: window
    shown = 100 * rank + [1, 2, 3, 4]
    rows = 0
    call MPI_Win_create(shown, 16_address, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window)
    call MPI_Win_fence(0, window)
    call MPI_Get(rows(2, 4:1:-1), 4, MPI_INTEGER, other, 0_address, 4, MPI_INTEGER, window)
    call MPI_Win_fence(0, window)
    call MPI_Accumulate(rows(2, :), 4, MPI_INTEGER, other, 0_address, 4, MPI_INTEGER, MPI_SUM, window)
    call MPI_Win_fence(0, window)
    CHECK(all(shown == 200 * rank + 5) .and. all(rows(1, :) == 0))
    call MPI_Win_free(window)
  end

  subroutine partitions()
    integer, asynchronous :: rows(2, 6)
    type(MPI_Request) :: request
    rows = 0
    if (rank == 0) then
      call MPI_Psend_init(rows(1, :), 3, 2_MPI_COUNT_KIND, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, request)
      call MPI_Start(request)
      rows(1, :) = [1, 2, 3, 4, 5, 6]
      call MPI_Pready_range(0, 2, request)
    else
      call MPI_Precv_init(rows(2, :), 2, 3_MPI_COUNT_KIND, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, request)
      call MPI_Start(request)
    end if
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    CHECK(all(rows(rank + 1, :) == [1, 2, 3, 4, 5, 6]) .and. all(rows(other + 1, :) == 0))
    call MPI_Request_free(request)
  end

  subroutine swap(buffer, bytes)
    type(*) :: buffer(..)
    integer :: bytes
    call MPI_Sendrecv_replace(buffer, bytes, MPI_BYTE, other, 0, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  end

  subroutine swap_assumed_size(values)
    integer :: values(2, *)
    call MPI_Sendrecv_replace(values, 4, MPI_INTEGER, other, 0, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  end

  subroutine swap_polymorphic(values)
    class(*) :: values(:)
    call swap(values, 16)
  end

  subroutine other_arrays()
    type :: particle
      real(8) :: mass
      integer :: owner
    end type
    type(particle), target :: particles(3)
    integer, pointer :: owners(:)
    character(3) :: words(4)
    integer :: values(4)
    particles = particle(rank, rank)
    call swap(particles(::2), 32)
    CHECK(all(particles%owner == [other, rank, other]))
    owners => particles%owner
    call swap(owners, 12)
    CHECK(all(particles%owner == [rank, other, rank]) .and. all(nint(particles%mass) == [other, rank, other]))
    words = repeat(achar(48 + rank), 3)
    call swap(words(2::2), 6)
    CHECK(words(2) == repeat(achar(48 + other), 3) .and. words(3) == repeat(achar(48 + rank), 3))
    values = rank
    call swap_assumed_size(values)
    call swap(values(3:2:2), 0)
    CHECK(all(values == other))
    call swap_polymorphic(values)
    CHECK(all(values == rank))
  end

  subroutine mistakes()
    integer :: values(8), code
    type(MPI_Win) :: window
    type(MPI_File) :: file
    call MPI_File_open(MPI_COMM_WORLD, '/dev/null', MPI_MODE_WRONLY, MPI_INFO_NULL, file)
    call MPI_File_write(file, values(::2), 5, MPI_INTEGER, MPI_STATUS_IGNORE, code)
    CHECK(code == MPI_ERR_BUFFER)
    call MPI_File_close(file)
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)
    call MPI_Send(values(::2), 5, MPI_INTEGER, other, 0, MPI_COMM_WORLD, code)
    CHECK(code == MPI_ERR_BUFFER)
    call MPI_Win_create(values(::2), 16_address, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window, code)
    CHECK(code == MPI_ERR_BUFFER)
    call MPI_Send(values(::2), 4, MPI_DATATYPE_NULL, other, 0, MPI_COMM_WORLD, code)
    CHECK(code == MPI_ERR_TYPE)
  end
end

program main
  use sections
  implicit none
  character(MPI_MAX_LIBRARY_VERSION_STRING) :: version
  integer :: round, length
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  other = 1 - rank
  if (command_argument_count() > 0) call MPI_Send(cube(1, :, 1), side + 1, MPI_INTEGER, other, 0, MPI_COMM_WORLD)
  do round = 1, 300
    call messages()
    if (round <= 40) call reductions()
  end do
  call blocks()
  call only_at_the_root()
  call many_shapes()
  call windows()
  call partitions()
  call other_arrays()
  call mistakes()
  call MPI_Get_library_version(version, length)
  if (rank == 0) print '(a)', version(:length)
  call MPI_Finalize()
end

! As chaos.c, through Fortran's bindings. Array sections make them keep copies, which a failed call must let go of.
!
!   chaos SEED KILLS
program chaos
  use, intrinsic :: iso_c_binding
  use mpi_f08
  use mpi_f08_ext
  implicit none

  interface
    ! With no handler, the signal kills.
    integer(c_int) function ualarm(microseconds, interval) bind(c)
      import :: c_int
      integer(c_int), value :: microseconds, interval
    end function
    integer(c_int) function await_signal() bind(c, name='pause')
      import :: c_int
    end function
  end interface

  integer, parameter :: most = 60000
  integer, asynchronous :: sent(most), received(most)
  type(MPI_Comm) :: comm
  integer :: rank, size, kills, victims, survivors, first, second, kind, length, delay, second_delay
  integer :: flag, error, ignored
  integer(c_int64_t) :: state

  call MPI_Init()
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)
  call MPIX_Comm_shrink(MPI_COMM_WORLD, comm)
  state = 1 + 7919 * argument(1)
  kills = argument(2)
  do
    call MPI_Comm_rank(comm, rank)
    call MPI_Comm_size(comm, size)
    victims = min(kills, 1 + draw(2))
    first = draw(size)
    second = mod(first + 1, size)
    kind = draw(4)
    length = 1 + draw(3) * draw(most / 4)
    delay = 1 + draw(100 * 2**draw(7))
    second_delay = 1 + draw(20 * 2**draw(6))
    kills = kills - victims

    if (victims > 0 .and. rank == first) ignored = ualarm(delay, 0)
    flag = merge(1, 0, works())
    if (victims > 0 .and. rank == first) ignored = await_signal()
    if (victims > 1 .and. rank == second) ignored = ualarm(second_delay, 0)
    if (flag == 0) call MPIX_Comm_revoke(comm)
    call MPIX_Comm_agree(comm, flag, error)
    if (succeeded(error) .and. flag == 1) exit
    ! The second victim may outlive a shrinking.
    survivors = size - victims
    do while (size > survivors)
      call recover()
    end do
  end do
  if (rank == 0) print '(i0, a)', size, ' ranks are left'
  call MPI_Comm_free(comm)
  call MPI_Finalize()

contains

  integer function argument(place)
    integer, intent(in) :: place
    character(16) :: text
    call get_command_argument(place, text)
    read (text, *) argument
  end function

  ! All ranks draw the same.
  integer function draw(count)
    integer, intent(in) :: count
    state = mod(state * 48271, 2147483647_c_int64_t)
    draw = int(mod(state, int(count, c_int64_t)))
  end function

  subroutine expect(holds)
    logical, intent(in) :: holds
    if (.not. holds) call MPI_Abort(MPI_COMM_WORLD, 99)
  end subroutine

  logical function succeeded(code)
    integer, intent(in) :: code
    call expect(any(code == [MPI_SUCCESS, MPIX_ERR_PROC_FAILED, MPIX_ERR_REVOKED]))
    succeeded = code == MPI_SUCCESS
  end function

  logical function works()
    type(MPI_Request) :: requests(2)
    integer :: turn, left, last, source, code
    left = mod(rank + size - 1, size)
    last = 2 * length
    do turn = 1, 20
      sent(:last) = rank + turn
      received(:last) = -1
      source = size - 1
      select case (kind)
      case (0)
        source = left
        call MPI_Irecv(received(:last:2), length, MPI_INTEGER, left, 0, comm, requests(1))
        call MPI_Isend(sent(:last:2), length, MPI_INTEGER, mod(rank + 1, size), 0, comm, requests(2))
        call MPI_Wait(requests(1), MPI_STATUS_IGNORE, code)
        if (.not. succeeded(code)) call MPIX_Comm_revoke(comm)
        call MPI_Wait(requests(2), MPI_STATUS_IGNORE, error)
        if (.not. succeeded(error)) code = error
        call expect(all(requests == MPI_REQUEST_NULL))
      case (1)
        source = left
        call MPI_Sendrecv(sent, length, MPI_INTEGER, mod(rank + 1, size), 0, received(:last:2), length, MPI_INTEGER, &
                          MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE, code)
      case (2)
        call MPI_Allreduce(sent(:last:2), received(:last:2), length, MPI_INTEGER, MPI_MAX, comm, code)
      case default
        call MPI_Iallreduce(sent(:last:2), received(:last:2), length, MPI_INTEGER, MPI_MAX, comm, requests(1))
        call MPI_Wait(requests(1), MPI_STATUS_IGNORE, code)
      end select
      works = succeeded(code)
      if (.not. works) return
      call expect(all(received(:last:2) == source + turn) .and. all(received(2:last:2) == -1))
    end do
  end function

  subroutine recover()
    type(MPI_Comm), asynchronous :: shrunk
    type(MPI_Group) :: failed
    type(MPI_Request) :: request
    integer :: acknowledged, count
    call MPIX_Comm_ack_failed(comm, size, acknowledged)
    call MPIX_Comm_get_failed(comm, failed)
    call MPI_Group_size(failed, count)
    call MPI_Group_free(failed)
    call expect(count >= acknowledged .and. count <= size - survivors)
    if (draw(2) == 0) then
      call MPIX_Comm_shrink(comm, shrunk)
    else
      call MPIX_Comm_ishrink(comm, shrunk, request)
      call MPI_Wait(request, MPI_STATUS_IGNORE)
    end if
    call MPI_Comm_free(comm)
    comm = shrunk
    call MPI_Comm_size(comm, size)
  end subroutine
end program

! Passes each kind of argument through a Fortran interface, on two ranks, and shares objects with neighbour.c.
#include "interface.inc"

module calls
#ifdef MPIFH
  use, intrinsic :: iso_c_binding
  implicit none
  include 'mpif.h'
#else
  use, intrinsic :: iso_c_binding
  USE_MPI
  implicit none
#endif
  integer, parameter :: address = MPI_ADDRESS_KIND
  integer :: rank, other, e, deletions = 0, handled = 0

contains

  subroutine failed(line)
    integer :: line
    print '(a, i0)', 'failed at line ', line
    error stop
  end

  subroutine requests_and_statuses()
    integer, parameter :: many = 100
    REQUEST_T :: requests(many)
    STATUSES_T(many) :: statuses
    STATUS_T :: status
    integer, volatile :: values(many)
    integer :: indices(many), at, count
    logical :: flag
    do at = 1, many
      call MPI_Irecv(values(at), 1, MPI_INTEGER, other, at, MPI_COMM_WORLD, requests(at), e)
    end do
    call MPI_Testany(many, requests, at, flag, status, e)
    CHECK(.not. flag .and. at == MPI_UNDEFINED)
    call MPI_Barrier(MPI_COMM_WORLD, e)
    call MPI_Send(70, 1, MPI_INTEGER, other, 7, MPI_COMM_WORLD, e)
    call MPI_Waitany(many, requests, at, status, e)
    CHECK(at == 7 .and. values(7) == 70 .and. requests(7) == MPI_REQUEST_NULL)
    CHECK(FIELD(status, MPI_SOURCE) == other .and. FIELD(status, MPI_TAG) == 7)
    call MPI_Get_count(status, MPI_INTEGER, count, e)
    CHECK(count == 1)
    call MPI_Barrier(MPI_COMM_WORLD, e)
    call MPI_Send(1000, 1, MPI_INTEGER, other, many, MPI_COMM_WORLD, e)
    call MPI_Waitsome(many, requests, count, indices, MPI_STATUSES_IGNORE, e)
    CHECK(count == 1 .and. indices(1) == many)
    call MPI_Barrier(MPI_COMM_WORLD, e)
    do at = 1, many - 1
      if (at /= 7) call MPI_Send(10 * at, 1, MPI_INTEGER, other, at, MPI_COMM_WORLD, e)
    end do
    call MPI_Waitall(many, requests, statuses, e)
    CHECK(all(values == [(10 * at, at = 1, many)]) .and. all(requests == MPI_REQUEST_NULL))
    CHECK(FIELD_AT(statuses, 99, MPI_TAG) == 99)
    call MPI_Waitsome(many, requests, count, indices, statuses, e)
    CHECK(count == MPI_UNDEFINED)
  end

  subroutine sentinels()
    integer, volatile :: value, pair(2)
    integer :: sources, targets
    integer(address) :: place(1)
    logical :: weighted
    TYPE_T :: absolute, types(2)
    COMM_T :: graph
    value = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
    CHECK(value == 3)
    call MPI_Get_address(value, place(1), e)
    call MPI_Type_create_struct(1, [1], place, [MPI_INTEGER], absolute, e)
    call MPI_Type_commit(absolute, e)
    call MPI_Sendrecv(rank, 1, MPI_INTEGER, other, 0, MPI_BOTTOM, 1, absolute, other, 0, MPI_COMM_WORLD, &
                      MPI_STATUS_IGNORE, e)
    CHECK(value == other .and. FIELD(MPI_STATUS_IGNORE, MPI_SOURCE) == 0)
    call MPI_Type_free(absolute, e)
    CHECK(absolute == MPI_DATATYPE_NULL)

    pair = 10 * rank + [0, 1]
    types = MPI_INTEGER
    call MPI_Alltoallw(MPI_IN_PLACE, [0], [0], types(1:1), pair, [1, 1], [0, 4], types, MPI_COMM_WORLD, e)
    CHECK(all(pair == rank + [0, 10]))

    call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [other], MPI_UNWEIGHTED, 1, [other], MPI_UNWEIGHTED, &
                                        MPI_INFO_NULL, .false., graph, e)
    call MPI_Dist_graph_neighbors_count(graph, sources, targets, weighted, e)
    CHECK(sources == 1 .and. .not. weighted)
    call MPI_Neighbor_alltoallw(rank, [1], [0_address], types, pair, [1], [4_address], types, graph, e)
    CHECK(pair(2) == other)
    call MPI_Comm_free(graph, e)
  end

  subroutine strings_and_logicals()
    character(MPI_MAX_OBJECT_NAME) :: name
    character(8) :: value
    integer :: length, sizes(2), place(2)
    logical :: flag, periods(2)
    COMM_T :: grid
    INFO_T :: info
    call MPI_Cart_create(MPI_COMM_WORLD, 2, [2, 1], [.false., .true.], .false., grid, e)
    call MPI_Cart_get(grid, 2, sizes, periods, place, e)
    CHECK(all(periods .eqv. [.false., .true.]) .and. all(place == [rank, 0]))
    call MPI_Comm_set_name(grid, ' a grid   ', e)
    name = repeat('x', len(name))
    call MPI_Comm_get_name(grid, name, length, e)
    CHECK(name == ' a grid' .and. length == 7)
    call MPI_Comm_free(grid, e)

    call MPI_Info_create(info, e)
    call MPI_Info_set(info, '  key ', ' two words  ', e)
    call MPI_Info_get_valuelen(info, 'key', length, flag, e)
    CHECK(flag .and. length == 9)
    call MPI_Info_get(info, 'key', 5, value, flag, e)
    CHECK(flag .and. value == 'two w')
    call MPI_Info_get(info, 'other', 5, value, flag, e)
    CHECK(.not. flag)
#ifndef BUILT_FOR_openmpi
    length = 0
    call MPI_Info_get_string(info, 'key', length, value, flag, e)
    CHECK(flag .and. length == 9)
    length = 8
    call MPI_Info_get_string(info, 'key', length, value, flag, e)
    CHECK(length == 9 .and. value == 'two word')
#endif
    call MPI_Info_free(info, e)
  end

  subroutine add_state(comm, keyval, state, in, out, flag, code)
    COMM_T :: comm
    integer :: keyval, code
    integer(address) :: state, in, out
    logical :: flag
    out = in + state
    flag = comm /= MPI_COMM_NULL .and. keyval /= MPI_KEYVAL_INVALID
    code = MPI_SUCCESS
  end

  subroutine count_deletion(comm, keyval, value, state, code)
    COMM_T :: comm
    integer :: keyval, code
    integer(address) :: value, state
    if (comm /= MPI_COMM_NULL .and. state == 5) deletions = deletions + int(value - 2_address**40)
    code = MPI_SUCCESS
  end

  subroutine attributes()
    integer(address) :: value
    integer :: keyval, kept
    integer, target, save :: pointed_at(4)
    logical :: flag
    COMM_T :: comm, copy
    WIN_T :: window
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, flag, e)
    CHECK(flag .and. value >= 32767 .and. value <= huge(0))
    call MPI_Win_create(pointed_at, 16_address, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window, e)
    call MPI_Win_get_attr(window, MPI_WIN_SIZE, value, flag, e)
    CHECK(value == 16)
    call MPI_Win_get_attr(window, MPI_WIN_DISP_UNIT, value, flag, e)
    CHECK(value == 4)
    call MPI_Win_get_attr(window, MPI_WIN_BASE, value, flag, e)
    CHECK(value == loc(pointed_at))
    call MPI_Win_free(window, e)

    call MPI_Comm_create_keyval(add_state, count_deletion, keyval, 5_address, e)
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, kept, 0_address, e)
    call MPI_Comm_dup(MPI_COMM_WORLD, comm, e)
    call MPI_Comm_set_attr(comm, keyval, 2_address**40 + 1, e)
    call set_in_c(comm, kept, pointed_at)
    call MPI_Comm_dup(comm, copy, e)
    call MPI_Comm_free(comm, e)
    call MPI_Comm_get_attr(copy, keyval, value, flag, e)
    CHECK(flag .and. value == 2_address**40 + 6)
    call get_in_c(copy, keyval, value)
    CHECK(value == 2_address**40 + 6)
    call MPI_Comm_get_attr(copy, kept, value, flag, e)
    CHECK(value == loc(pointed_at))
    call MPI_Comm_free(copy, e)
    CHECK(deletions == 7)
    call MPI_Comm_free_keyval(keyval, e)
    CHECK(keyval == MPI_KEYVAL_INVALID)

    ! C's copy shares the integer, and must outlive the original.
    call key_from_c(keyval)
    call MPI_Comm_dup(MPI_COMM_WORLD, comm, e)
    call MPI_Comm_set_attr(comm, keyval, -3_address, e)
    call MPI_Comm_dup(comm, copy, e)
    call MPI_Comm_free(comm, e)
    call MPI_Comm_get_attr(copy, keyval, value, flag, e)
    CHECK(value == -3)
    call MPI_Comm_free(copy, e)
  end

#ifdef F08
  subroutine append_digit(in_address, inout_address, length, type)
    type(c_ptr), value :: in_address, inout_address
    integer :: length
    TYPE_T :: type
    integer, pointer :: in(:), inout(:)
    call c_f_pointer(in_address, in, [length])
    call c_f_pointer(inout_address, inout, [length])
#else
  subroutine append_digit(in, inout, length, type)
    integer :: length, in(length), inout(length), type
#endif
    if (type == MPI_INTEGER) inout = 10 * in + inout
  end

  subroutine note_error(comm, code)
    COMM_T :: comm
    integer :: code
    if (comm == MPI_COMM_WORLD) call MPI_Error_class(code, handled, e)
  end

  subroutine note_file_error(file, code)
    FILE_T :: file
    integer :: code
    if (file /= MPI_FILE_NULL) handled = code
  end

  subroutine query(state, status, code)
    integer(address) :: state
    STATUS_T :: status
    integer :: code
    FIELD(status, MPI_TAG) = int(state)
    code = MPI_SUCCESS
  end

  subroutine release(state, code)
    integer(address) :: state
    integer :: code
    state = 0
    code = MPI_SUCCESS
  end

  subroutine cancel(state, complete, code)
    integer(address) :: state
    logical :: complete
    integer :: code
    if (.not. complete) state = state + 1
    code = MPI_SUCCESS
  end

  subroutine callbacks()
    OP_T :: op
    HANDLER_T :: handler
    REQUEST_T :: request
    STATUS_T :: status
    FILE_T :: file
    integer :: digits(2), code
    integer(address), volatile :: state
    call MPI_Op_create(append_digit, .false., op, e)
    call MPI_Allreduce([1, 3] + rank, digits, 2, MPI_INTEGER, op, MPI_COMM_WORLD, e)
    CHECK(all(digits == [12, 34]))
    call MPI_Op_free(op, e)

    call MPI_Comm_create_errhandler(note_error, handler, e)
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler, e)
    call MPI_Send(rank, 1, MPI_INTEGER, 99, 0, MPI_COMM_WORLD, code)
    CHECK(handled == MPI_ERR_RANK .and. code /= MPI_SUCCESS)
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL, e)
    call MPI_Errhandler_free(handler, e)

    call MPI_File_open(MPI_COMM_WORLD, 'scratch  ', MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, &
                       MPI_INFO_NULL, file, e)
    call MPI_File_create_errhandler(note_file_error, handler, e)
    call MPI_File_set_errhandler(file, handler, e)
    call MPI_File_call_errhandler(file, MPI_ERR_IO, e)
    CHECK(handled == MPI_ERR_IO)
    call MPI_Errhandler_free(handler, e)
    call MPI_File_close(file, e)
    CHECK(file == MPI_FILE_NULL)

    state = 41
    call MPI_Grequest_start(query, release, cancel, state, request, e)
    call MPI_Cancel(request, e)
    call MPI_Grequest_complete(request, e)
    call MPI_Wait(request, status, e)
    CHECK(FIELD(status, MPI_TAG) == 42 .and. state == 0)
  end

#ifdef F08
  subroutine negate(user_address, type, count, file_address, position, state, code)
    type(c_ptr), value :: user_address, file_address
    integer, pointer :: user(:), in_file(:)
#else
  subroutine negate(user, type, count, in_file, position, state, code)
    integer :: user(*), in_file(*)
#endif
    TYPE_T :: type
    integer :: count, code
    integer(MPI_OFFSET_KIND) :: position
    integer(address) :: state
#ifdef F08
    call c_f_pointer(user_address, user, [count])
    call c_f_pointer(file_address, in_file, [count])
#endif
    CHECK(type == MPI_INTEGER .and. position == 0)
    in_file(:count) = int(state) - user(:count)
    code = MPI_SUCCESS
  end

  subroutine four_bytes(type, extent, state, code)
    TYPE_T :: type
    integer(address) :: extent, state
    integer :: code
    extent = 4
    code = merge(MPI_SUCCESS, MPI_ERR_TYPE, type == MPI_INTEGER .and. state == 9)
  end

  subroutine representations()
    FILE_T :: file
    integer(MPI_OFFSET_KIND) :: place
    integer :: values(2)
#if defined(BUILT_FOR_mpich) && !defined(F08) && !defined(MPIFH)
    external MPI_CONVERSION_FN_NULL  ! which its module lacks
#endif
    place = 2 * rank
    call MPI_Register_datarep('negated', MPI_CONVERSION_FN_NULL, negate, four_bytes, 9_address, e)
    call MPI_File_open(MPI_COMM_WORLD, 'negated', MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, &
                       MPI_INFO_NULL, file, e)
    call MPI_File_set_view(file, 0_MPI_OFFSET_KIND, MPI_INTEGER, MPI_INTEGER, 'negated', MPI_INFO_NULL, e)
    call MPI_File_write_at(file, place, [1, 2], 2, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    call MPI_File_read_at(file, place, values, 2, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    CHECK(e == MPI_SUCCESS .and. all(values == [8, 7]))
    call MPI_File_close(file, e)
  end

  subroutine objects_of_c()
    COMM_T :: reversed
    REQUEST_T :: request
    STATUS_T :: status
    integer :: position, ignored
    integer, volatile :: value
    call reverse_in_c(MPI_COMM_WORLD, reversed)
    call MPI_Comm_rank(reversed, position, e)
    CHECK(position == other)
    call MPI_Irecv(value, 1, MPI_INTEGER, rank, 3, reversed, request, e)
    call MPI_Send(rank, 1, MPI_INTEGER, rank, 3, reversed, e)
    call wait_in_c(request, status)
    CHECK(value == other .and. request == MPI_REQUEST_NULL .and. FIELD(status, MPI_TAG) == 3)
    call MPI_Comm_free(reversed, e)
    call is_ignored_in_c(MPI_STATUS_IGNORE, ignored)
    CHECK(ignored == 1)
    call is_ignored_in_c(status, ignored)
    CHECK(ignored == 0)
  end

  subroutine buffers()
    integer, target, save :: space(1000)
    integer :: size
#ifdef F08
    type(c_ptr) :: given
#else
    integer :: given(2) = 7
#endif
    call MPI_Buffer_attach(space, 4000, e)
    call MPI_Buffer_detach(given, size, e)
#ifdef F08
    CHECK(size == 4000 .and. c_associated(given, c_loc(space)))
#else
    CHECK(size == 4000 .and. all(given == 7))
#endif
#ifndef MPIFH
    call MPI_Sizeof([1.0d0, 2.0d0], size, e)
    CHECK(size == 8)
    CHECK(MPI_Aint_diff(MPI_Aint_add(2_address**40, 8_address), 2_address**40) == 8)
#endif
    CHECK(MPI_Wtick() > 0 .and. MPI_Wtick() < 1)
  end

  subroutine extensions()
    integer :: answer
    logical :: supported
#if defined(BUILT_FOR_mpich)
    ! MPICH's queries are subroutines.
    answer = -1
    supported = .true.
    call MPIX_Query_cuda_support(answer)
    CHECK(answer == 0 .or. answer == 1)
    call MPIX_GPU_query_support(1, supported, e)
    CHECK(e == MPI_SUCCESS .and. .not. supported)
#elif defined(BUILT_FOR_weft)
    character(MPI_MAX_OBJECT_NAME) :: name
    call MPI_Type_get_name(MPI_2COMPLEX, name, answer, e)
    CHECK(name == 'MPI_2COMPLEX')
    call MPI_Type_size(MPI_2DOUBLE_COMPLEX, answer, e)
    CHECK(answer == 32)
#endif
  end

  subroutine spawn()
    character(500) :: program(2), arguments(2, 3)
    COMM_T :: children
    call get_command_argument(0, program(1))
    program(2) = program(1)
    arguments(1, :) = [character(9) :: ' first', '', 'unseen']
    arguments(2, :) = [character(9) :: 'second', 'two words', '']
    call MPI_Comm_spawn_multiple(2, program, arguments, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], 0, MPI_COMM_WORLD, &
                                 children, MPI_ERRCODES_IGNORE, e)
    CHECK(MPI_ERRCODES_IGNORE(1) == 0)
    call MPI_Comm_disconnect(children, e)
  end

  subroutine be_child(parent)
    COMM_T :: parent
    character(20) :: last
    call get_command_argument(rank + 1, last)
    CHECK(command_argument_count() == rank + 1 .and. last == merge('first    ', 'two words', rank == 0))
    call MPI_Comm_disconnect(parent, e)
  end
end

program main
  use calls
  implicit none
  character(MPI_MAX_LIBRARY_VERSION_STRING) :: version
  integer :: length
  COMM_T :: parent
  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  other = 1 - rank
  call MPI_Comm_get_parent(parent, e)
  if (parent /= MPI_COMM_NULL) then
    call be_child(parent)
  else
    call requests_and_statuses()
    call sentinels()
    call strings_and_logicals()
    call attributes()
    call callbacks()
    call representations()
    call objects_of_c()
    call buffers()
    call spawn()
    call extensions()
    call MPI_Get_library_version(version, length, e)
    if (rank == 0) print '(a)', version(:length)
  end if
  call MPI_Finalize(e)
end

// CollectiveCall is a schedule while an entry point describes it, with the checks that only some ranks make.
#pragma once

#include <memory>
#include <optional>

#include "kernel/api/mpi/collective.hpp"
#include "kernel/checking/collectives.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/schedule/schedule.hpp"

namespace weft::mpi {

// The blocks of a v form, displaced in extents of their one type, or of a w form, displaced in bytes.
struct BlockList {
  const void* address;
  Integers counts;
  Integers displacements;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  std::optional<const MPI_Datatype*> types = std::nullopt;
};

inline constexpr BufferNames send_names{"sendbuf", "a send count", "a send type"};
inline constexpr BufferNames receive_names{"recvbuf", "a receive count", "a receive type"};

// `blocks` of the buffer's count, back to back.
inline Result<Buffer> repeated(const RawBuffer& buffer, int blocks) {
  Count count = buffer.count;
  if (count > 0 && __builtin_mul_overflow(buffer.count, blocks, &count)) {
    return fail(MPI_ERR_COUNT, "{} is {}, which is too large for {} ranks", buffer.names.count, buffer.count, blocks);
  }
  return RawBuffer{buffer.address, count, buffer.type, buffer.names}.check();
}

class CollectiveCall {
 public:
  [[gnu::always_inline]] CollectiveCall(Communicator& comm, weft_collective collective, Form form)
      : comm_(comm), mode_(form.mode) {
    if (mode_ == Form::blocking) [[likely]] {
      schedule_ = &local_.emplace(comm.team(), collective);
      if (has_lists(collective)) schedule_->lend(local_lists_.emplace());
    } else {
      lasting_ = std::make_unique<Schedule>(comm.team(), collective,
                                            mode_ == Form::persistent ? Starts::many_times : Starts::once);
      schedule_ = lasting_.get();
    }
  }
  CollectiveCall(const CollectiveCall&) = delete;
  [[gnu::always_inline]] ~CollectiveCall() {
    if (!submitted_) [[unlikely]] {
      schedule_->note_refusal();
    }
  }

  Schedule* operator->() { return schedule_; }
  Schedule& schedule() { return *schedule_; }
  int peer_count() const { return schedule_->peer_count(); }

  // Notes MPI_IN_PLACE, which an intercommunicator does not allow: there it fails the check of the buffer.
  bool in_place(const void* address) {
    if (address != MPI_IN_PLACE || comm_.inter()) return false;
    schedule_->set_in_place();
    return true;
  }

  Result<> list_input(const BlockList& blocks, int count);
  Result<> list_output(const BlockList& blocks, int count);

  // What a rank of an intracommunicator sends to itself must suit what it expects from itself. A side that is not
  // given is this rank's block of the buffer that the schedule has.
  Result<> check_own_block(std::optional<Bytes> sent, std::optional<Bytes> expected) {
    if (comm_.inter()) return {};
    if (!sent) sent = schedule_->own_input_size();
    if (!expected) expected = schedule_->own_output_size();
    if (*sent == *expected || schedule_->shorten_own_output(*sent)) return {};
    return length_mismatch(comm_.rank(), *sent, *expected);
  }

  Result<Handle> submit(const Reduction* op = nullptr) {
    submitted_ = true;
    if (settings().check) [[unlikely]] {
      check_collective(comm_, *schedule_, mode_, op);
    }
    if (mode_ == Form::blocking) [[likely]] {
      WEFT_TRY(local_->run());
      return Handle::none;
    }
    if (mode_ == Form::nonblocking && lasting_->run_in_a_moment()) return RequestPool::finished_send;
    schedule_->keep_types();
    return mode_ == Form::nonblocking ? set_going() : prepare(comm_, std::move(lasting_));
  }

 private:
  static constexpr bool has_lists(weft_collective collective) {
    return collective == WEFT_GATHERV || collective == WEFT_SCATTERV || collective == WEFT_ALLGATHERV ||
           collective == WEFT_ALLTOALLV || collective == WEFT_REDUCE_SCATTER || collective == WEFT_NEIGHBOUR_EXCHANGE;
  }

  Result<Handle> set_going();

  Communicator& comm_;
  Form::Mode mode_;
  bool submitted_ = false;
  Schedule* schedule_;
  std::unique_ptr<Schedule> lasting_;
  std::optional<Schedule::Lists> local_lists_;
  std::optional<Schedule> local_;
};

inline Result<> check_apart(const Buffer& from, const Buffer& to) {
  if (from.address() != to.address() || from.layout() != to.layout() || from.size() == 0 || to.size() == 0) return {};
  return fail(MPI_ERR_BUFFER, "sendbuf and recvbuf are the same buffer; pass MPI_IN_PLACE as sendbuf to use only one");
}

}  // namespace weft::mpi

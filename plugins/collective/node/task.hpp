// Task is the operation that a crew is working on, with what every way of carrying it out needs.
#pragma once

#include <utility>

#include "plugins/collective/node/board.hpp"
#include "schemas/mover.h"

namespace weft::node {

enum class Found : std::uint8_t { nothing, head, absence };

struct Task {
  Task(const Arena& arena, int rank, const Tuning& tuning, Alarm alarm)
      : board(arena, rank, tuning, std::move(alarm)) {}

  const weft_question& question() const { return *operation->question; }
  bool in_place() const { return (question().flags & WEFT_IN_PLACE) != 0; }
  // Where this rank's data is, if MPI_IN_PLACE does not move it within the buffer.
  const weft_buffer& source() const { return in_place() ? operation->output : operation->input; }
  // Whether a block may be shorter than the room for it.
  bool may_be_short() const {
    const auto collective = question().collective;
    return collective == WEFT_GATHERV || collective == WEFT_SCATTERV || collective == WEFT_ALLTOALLV;
  }
  bool may_combine() const { return operation->combine != nullptr || (circumstances & WEFT_IN_PROGRAM) != 0; }

  void combine(std::byte* out, const std::byte* left, const std::byte* right, Bytes length) const {
    if (operation->combine != nullptr) [[likely]] {
      operation->combine(out, left, right, length);
    } else {
      operation->combine_in_program(operation, out, left, right, length);
    }
  }

  // An absence is noted as the fault.
  Found find_head(int writer, Track track, Bytes expected, Post& post) {
    if (board.find_head(writer, track, post)) return Found::head;
    if (!impatient || !board.has_left(writer, track)) return Found::nothing;
    blame(writer, -1, expected);
    return Found::absence;
  }
  // The first fault is the one that counts.
  void blame(int rank, Bytes sent, Bytes expected) {
    if (!std::exchange(failed, true)) operation->fault = {rank, sent, expected};
  }
  weft_headway end() const { return failed ? WEFT_FAULTED : WEFT_FINISHED; }
  // For an operation whose later steps would rest on what is missing. Whoever waits for them finds this rank absent.
  weft_headway give_up() {
    board.pass_operation();
    return WEFT_FAULTED;
  }

  weft_operation* operation = nullptr;
  unsigned circumstances = 0;
  bool impatient = false;  // it has waited long enough to ask whether the others have left
  bool failed = false;
  Board board;
};

}  // namespace weft::node

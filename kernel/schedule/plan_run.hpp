// PlanRun finds the plan for a described collective, and carries it out with messages.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>

#include "ipc/clock.hpp"
#include "kernel/messaging/queue.hpp"
#include "kernel/request/operation.hpp"
#include "kernel/schedule/description.hpp"
#include "kernel/schedule/plan.hpp"
#include "kernel/schedule/workspace.hpp"

namespace weft {

class DeviceSpaces;
class Planner;

// Its calls are those of an Operation, for the one that holds it. It may be started again once it is done.
class PlanRun {
 public:
  // The description must outlive it.
  explicit PlanRun(const Description& call) : call_(call) {}

  Result<> start(Lane& lane, Planner& planner);
  Progress advance(Lane& lane, Driver driver);
  Result<> finish() const { return failure_ ? report_failure() : Result<>(); }
  // For finish() to report, also of a collective that was carried out otherwise.
  void remember(Error error);
  bool has_failed() const { return failure_ != nullptr; }
  void forget_failure() { failure_.reset(); }

  // The rest is for an inquiry, while it runs.
  const Description& call() const { return call_; }
  std::span<const weft_step> steps() const { return plan_->steps(); }
  std::size_t position() const { return next_; }
  // The peer of the transfer that it stands at, if that has not been matched. Else WEFT_NOBODY.
  int awaited_peer() const;
  // Whether any transfer with the peer has been begun and not matched.
  bool lacks_match_from(int peer) const;
  // Cancels what can be, and ends with the error as soon as the rest has moved.
  void give_up(Lane& lane, Error error);

  struct Stall {
    std::size_t step;
    ipc::Nanoseconds since;
    ipc::Nanoseconds next_question;
    bool peer_ended;
  };
  Stall stall;
  Links<PlanRun> links[1];

 private:
  struct Failure {
    int code;
    std::string text;
  };

  Result<> prepare(Lane& lane, Planner& planner);
  Request* awaited_at(std::size_t index) const;
  Bytes staging_size(weft_space space, const Buffer& given) const;
  void stage(std::byte* memory);
  Buffer locate(const weft_place& place, Bytes length) const;
  Buffer locate_elements(const weft_place& place, Bytes length) const;
  Request* begin_transfer(Lane& lane, const weft_step& step);
  void end_transfer(Lane& lane, const weft_step& step, Request& request);
  void copy(const weft_step& step);
  [[gnu::cold]] void check_length(const weft_step& step, const Request& receive);
  [[gnu::cold]] Result<> report_failure() const;
  void conclude(Lane& lane);

  const Description& call_;
  // The first one. The plan goes on regardless, so that the other ranks are not left waiting.
  std::unique_ptr<Failure> failure_;

  // From a start until it is done. The workspace begins with the request of each step.
  Ref<const Plan> plan_;
  Workspace::Pointer workspace_;
  std::shared_ptr<DeviceSpaces> device_spaces_;  // if set, it stands in for the bases
  std::array<std::byte*, WEFT_OUTPUT + 1> bases_;
  unsigned packed_spaces_;  // a bit for each space that is one run of bytes from its base
  bool outlined_;           // the plan is for blocks of any length, and each step covers a whole one
  bool given_up_;
  std::size_t next_;
};

}  // namespace weft

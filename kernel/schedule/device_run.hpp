// DeviceRun decides, with the other ranks, who moves the data of a long collective once devices are in use. If that is
// the plugin for devices, it has it do so.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernel/schedule/device_accord.hpp"
#include "kernel/schedule/plan_run.hpp"
#include "kernel/schedule/team.hpp"

namespace weft {

class DeviceRun {
 public:
  enum class Verdict : std::uint8_t {
    as_usual,  // no rank has its data on a device
    planner,   // whose messages and reductions stay on the devices, as those of a mover on the host would not
    over,
  };

  // Whether this rank's part may have to be decided on. It takes no lock.
  static bool concerns(const Description& call);
  // Null if the collective goes as usual. `series` is the team, or the starts of a persistent collective.
  static std::shared_ptr<DeviceRun> open(Team& team, Series& series, const Description& call, Series::Turn turn);
  // For a collective that this rank will never start, so that the ranks that wait for its vote can be told.
  static void note_refusal(Lane& lane, Description& call);

  DeviceRun(Team& team, Series& series, const Description& call, Series::Turn turn);
  DeviceRun(const DeviceRun&) = delete;
  ~DeviceRun();

  // As an Operation's. Once it is done there is a verdict. A failure's text is this thread's latest.
  Progress advance(Lane& lane, Driver driver);
  Verdict verdict() const { return verdict_; }
  Result<> outcome() const { return Error{error_}; }

 private:
  enum class Stage : std::uint8_t { settling, voting, introducing, joining, confirming, moving, closing, done };

  // Each gives false if there is nothing to do but wait.
  Result<bool> step(Lane& lane, Driver driver);
  Result<bool> after_messages(Lane& lane);
  Result<bool> after_plugin(Lane& lane, int headway);
  Result<bool> conclude(Verdict verdict);

  bool offer_plugin();
  Result<bool> vote(Lane& lane, Stage stage, int ballot);
  Result<bool> introduce(Lane& lane);
  Result<bool> begin(Lane& lane);
  Result<bool> start_messages(Lane& lane, Stage stage);

  Series& series_;
  DeviceAccord& accord_;
  DeviceAccord& team_accord_;
  const Description& call_;
  Series::Turn turn_;
  Stage stage_ = Stage::settling;
  Verdict verdict_ = Verdict::over;
  int error_ = MPI_SUCCESS;
  std::string fault_;

  const weft_device_mover_calls* plugin_ = nullptr;  // set while this is the process's one operation for it
  std::optional<weft_reduction> reduction_;
  weft_device_operation operation_{};
  std::shared_ptr<weft_device_crew> joining_;
  std::vector<weft_device_card> cards_;

  int ballot_ = 0;
  Description messages_;
  PlanRun run_{messages_};
};

}  // namespace weft

#include "kernel/schedule/device_spaces.hpp"

#include <algorithm>

#include "kernel/control/settings.hpp"
#include "kernel/memory/device_reduction.hpp"

namespace weft {

std::shared_ptr<DeviceSpaces> DeviceSpaces::open(const Description& call, const Plan& plan) {
  const Buffer& leader = call.output.on_device() ? call.output : call.input;
  // A copy on the host would overwrite the rest of a block that gets less than it has room for.
  const bool is_short = std::max(call.input.size(), call.output.size()) < settings().device_collective_threshold &&
                        !call.has_private_lengths();
  if (!leader.on_device() || is_short) return nullptr;
  auto spaces = std::make_shared<DeviceSpaces>(call, Device::of(leader));
  if (call.asked.element_bytes > 0) {
    const std::optional<weft_reduction> reduction = describe_for_device(call.reducer);
    if (!reduction) return nullptr;
    spaces->reduction_ = *reduction;
  }
  const auto provide = [&](weft_space space) { return spaces->provide(space, plan); };
  return std::ranges::all_of(std::array{WEFT_SCRATCH, WEFT_INPUT, WEFT_OUTPUT}, provide) ? spaces : nullptr;
}

bool DeviceSpaces::provide(weft_space space, const Plan& plan) {
  const Buffer given = space == WEFT_SCRATCH ? Buffer(nullptr, plan.scratch_bytes())
                       : space == WEFT_INPUT ? call_.input
                                             : call_.output;
  spaces_[space] = given;
  if (given.size() == 0) return true;
  const Plan::Use& use = plan.use(space);
  const bool cuts_elements = given.layout() != nullptr && use.grain % given.layout()->size() != 0;
  if (space != WEFT_SCRATCH && !cuts_elements && (!use.combined || is_run_on(device_, given))) return true;
  copies_[space] = DeviceMemory(device_, given.size());
  if (!copies_[space]) return false;
  spaces_[space] = copies_[space].buffer();
  const bool has_data = space == WEFT_INPUT || (space == WEFT_OUTPUT && (call_.asked.flags & WEFT_IN_PLACE) != 0);
  if (has_data) copy(spaces_[space], given, given.size());
  return true;
}

void DeviceSpaces::combine(const weft_step& step) const {
  if (step.length == 0) return;
  Shuttle(device_).start_combining(reduction_, locate(step.to, step.length), locate(step.from, step.length),
                                   locate(step.right, step.length));
}

void DeviceSpaces::deliver() const {
  if (copies_[WEFT_OUTPUT]) copy(call_.output, spaces_[WEFT_OUTPUT], call_.output.size());
}

}  // namespace weft

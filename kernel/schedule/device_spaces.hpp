// DeviceSpaces are the input, the output and the scratch of a plan that runs on a device. Its messages then go from
// device to device, and its reductions are the device's.
#pragma once

#include <array>
#include <memory>

#include "kernel/memory/device.hpp"
#include "kernel/schedule/description.hpp"
#include "kernel/schedule/plan.hpp"

namespace weft {

class DeviceSpaces {
 public:
  // Null if the plan had better run on copies in the host's memory: the data is short or on no device, the device
  // cannot do the reduction, or it has no memory left.
  static std::shared_ptr<DeviceSpaces> open(const Description& call, const Plan& plan);

  DeviceSpaces(const Description& call, Device& device) : call_(call), device_(device) {}

  Buffer locate(const weft_place& place, Bytes length) const { return spaces_[place.space].part(place.at, length); }
  void combine(const weft_step& step) const;
  // Gives the program its output, if the plan has worked on a copy.
  void deliver() const;

 private:
  bool provide(weft_space space, const Plan& plan);

  const Description& call_;
  Device& device_;
  weft_reduction reduction_{};
  std::array<Buffer, WEFT_OUTPUT + 1> spaces_;
  std::array<DeviceMemory, WEFT_OUTPUT + 1> copies_;
};

}  // namespace weft

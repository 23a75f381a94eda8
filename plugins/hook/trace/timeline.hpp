// Timeline turns a rank's events into packets of Perfetto's format. The job is a group of tracks, one for each thread
// of each rank. A message is an instant at either end, and a flow between the two.
#pragma once

#include <set>
#include <string>
#include <unordered_map>

#include "plugins/hook/trace/clocks.hpp"
#include "plugins/hook/trace/perfetto.pb-c.h"
#include "plugins/hook/trace/recorder.hpp"

namespace weft::trace {

class Timeline {
 public:
  Timeline(const weft_hook_process& process, ClockCorrection correction);

  void add(const Event& event);
  // What has been encoded, until its owner clears it.
  std::string bytes;

 private:
  std::uint64_t track_of(std::uint16_t thread);
  std::uint64_t number_of(const char* name);
  void put(Weft__Perfetto__Event& event, Nanoseconds time);
  void put(Weft__Perfetto__Track& track);
  void put(Weft__Perfetto__Packet& packet);

  weft_hook_process process_;
  ClockCorrection correction_;
  std::set<std::uint16_t> threads_;
  std::unordered_map<const char*, std::uint64_t> names_;
};

}  // namespace weft::trace

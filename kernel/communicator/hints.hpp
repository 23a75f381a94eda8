// Hints are the assertions that a program has made about how it uses a communicator.
#pragma once

#include <cstdint>

#include "kernel/object/info.hpp"

namespace weft {

class Hints {
 public:
  // Takes the keys that it knows, if their values are "true" or "false", and leaves the other hints as they were.
  void update(const Info& info);
  // Sets every key that it knows.
  void describe(Info& info) const;

 private:
  std::atomic<std::uint8_t> asserted_ = 0;
};

}  // namespace weft

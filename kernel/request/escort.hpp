// An escort is a binding's own work around each run of a collective, whichever language starts and completes it.
#pragma once

#include <memory>

#include "kernel/object/object.hpp"

namespace weft {

class Operation;

class Escort {
 public:
  virtual ~Escort() = default;

  // Not for a run that began before the escort came.
  virtual void before_start() = 0;
  virtual void after_finish() = 0;
};

// `request` is what a nonblocking or persistent collective has just given, and the program has not yet seen.
void escort(Handle request, std::unique_ptr<Escort> escort);

// What a request's operation was before it got an escort, if it has one.
const Operation* unescorted(const Operation* operation);

}  // namespace weft

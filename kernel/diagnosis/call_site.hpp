// CallSite is the call into Weft that a thread is in, and where the program made it. It comes from unwinding the stack,
// so no call has to note anything. Source lines are looked up outside the rank.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weft {

struct CallSite {
  struct Frame {
    std::string file;       // absolute
    std::uint64_t address;  // within the file, and within the calling instruction
  };

  // Of the calling thread.
  static CallSite here();

  std::string call;  // empty if it is not known
  std::vector<Frame> stack;
};

}  // namespace weft

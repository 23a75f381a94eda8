// Knocker wakes a thread of another process that waits in poll(), where a doorbell cannot reach it.
#pragma once

#include <string_view>

#include "ipc/descriptor.hpp"

namespace weft::ipc {

// A datagram socket with an abstract name. A knock says nothing, so a stranger's is only a needless wake-up.
class Knocker {
 public:
  // Returns false with errno set.
  bool open(std::string_view name);

  // Readable after a knock, until clear().
  int descriptor() const { return socket_.get(); }
  void clear() const;
  // Never blocks. A knock at a name that nobody has is lost.
  void knock(std::string_view name) const;
  // False if it is certain that nobody has the name. Wakes no one.
  static bool is_open(std::string_view name);

 private:
  Descriptor socket_;
};

}  // namespace weft::ipc

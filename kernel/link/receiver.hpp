// Receiver is the layer above one link. It gets each of the peer's records once, in order.
#pragma once

#include "kernel/link/wire.hpp"

namespace weft::link {

// From within these it may write to the link.
class Receiver {
 public:
  // False, with nothing changed, if the record makes no sense.
  virtual bool take(const Record& record) = 0;
  // Where the payload of the next record may land; null to be given it from the link's own memory. After a break the
  // same is asked again.
  virtual std::byte* place(const Record& record) = 0;
  // The same for a record that is not the next. It must have no effect.
  virtual std::byte* place_ahead(const Record& /*record*/) { return nullptr; }
  // The payloads that this token stands for are no longer in use.
  virtual void returned(void* token) = 0;
  // Whether it waits only for room in the link to write more.
  virtual bool has_more() const = 0;
  // Whether the memory that it is lending is likely to be written again soon.
  virtual bool rewrites_soon() const = 0;
  virtual void set_peer_congested(bool congested) = 0;

 protected:
  ~Receiver() = default;
};

}  // namespace weft::link

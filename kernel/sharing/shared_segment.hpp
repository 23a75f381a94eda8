// SharedSegment is nameless memory that one process makes, and that others on its machine map by a ticket.
#pragma once

#include <memory>

#include "ipc/descriptor.hpp"
#include "ipc/segment.hpp"
#include "kernel/error/result.hpp"
#include "kernel/object/units.hpp"
#include "schemas/sharing.h"

struct weft_segment {};

namespace weft {

// A ticket names an abstract socket, which hands the segment's file to whoever of this user connects.
class SharedSegment : public weft_segment {
 public:
  // A failure also leaves its cause in errno.
  static Result<std::unique_ptr<SharedSegment>> create(Bytes size);
  // Waits for the maker's service thread. It may be called under a lane's lock.
  static Result<std::unique_ptr<SharedSegment>> attach(weft_ticket ticket);
  // The same two without the mapping, for a file that exists and whose takers know its layout.
  static Result<std::unique_ptr<SharedSegment>> offer(int file);
  static Result<ipc::Descriptor> fetch(weft_ticket ticket);

  SharedSegment(const SharedSegment&) = delete;
  ~SharedSegment() { withdraw(); }

  std::byte* base() const { return mapping_.base(); }
  weft_ticket ticket() const { return ticket_; }
  // Of a segment that this process made, until it is withdrawn.
  int file() const { return file_.get(); }
  // Ends the ticket's validity, if this process made the segment.
  void withdraw();

 private:
  friend void serve_segments();

  explicit SharedSegment(weft_ticket ticket) : ticket_(ticket) {}
  bool offer();
  void stop_offering();

  weft_ticket ticket_;
  ipc::Segment mapping_;
  ipc::Descriptor file_;
  ipc::Descriptor listener_;
};

// For the service thread: readable while somebody waits to attach, until serve_segments(). -1 before the first offer.
int segment_requests();
void serve_segments();

}  // namespace weft

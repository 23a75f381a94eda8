// Exchange is a send and a receive behind one request.
#pragma once

#include <memory>

#include "kernel/datatype/buffer.hpp"
#include "kernel/messaging/endpoint.hpp"
#include "kernel/request/request.hpp"

namespace weft {

struct Leg {
  Buffer buffer;
  Rank peer;
  Tag tag;
};

class Exchange : public Operation {
 public:
  // If the legs are `in_place`, in one buffer, what is sent is copied first.
  Exchange(const Endpoint& endpoint, const Leg& out, const Leg& in, bool in_place)
      : endpoint_(endpoint), out_(out), in_(in), in_place_(in_place) {}

  Result<> start(Lane& lane) override;
  Progress advance(Lane& lane, Driver driver) override;
  void cancel(Lane& lane) override;
  Result<> finish(Status& status) override;

 private:
  const Endpoint& endpoint_;
  Leg out_;
  Leg in_;
  bool in_place_;
  std::unique_ptr<std::byte[]> copy_;
  Request* send_ = nullptr;
  Request* receive_ = nullptr;
  Envelope received_{{}, no_process, any_tag};
  Bytes received_size_ = 0;
  int error_ = MPI_SUCCESS;  // of a leg that a failure or a revocation has ended
  bool cancelled_ = false;   // of the receive
};

}  // namespace weft

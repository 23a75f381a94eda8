#include "tools/mpiexec/members/line.hpp"

#include "ipc/leftovers.hpp"

namespace weft::launch {

Line::Line(EventLoop& loop, ipc::Connection connection, EventLoop::Handler ready)
    : loop_(loop), connection_(std::move(connection)) {
  loop_.watch(socket(), std::move(ready));
}

Line::~Line() {
  loop_.forget(socket());
  for (const std::string& pattern : leftovers_) ipc::remove_files(pattern);
}

void Line::send(const ProtobufCMessage& reply) {
  const bool was_empty = outbox_.empty();
  outbox_.send(socket(), ipc::enclose(weft__agent__reply__descriptor, reply));
  if (was_empty && !outbox_.empty()) loop_.rewatch(socket(), EPOLLIN | EPOLLOUT);
}

bool Line::send_with_file(const ProtobufCMessage& reply, int file) const {
  return ipc::send_packet(socket(), ipc::enclose(weft__agent__reply__descriptor, reply), file);
}

void Line::flush() {
  if (outbox_.empty()) return;
  outbox_.flush(socket());
  if (outbox_.empty()) loop_.rewatch(socket(), EPOLLIN);
}

}  // namespace weft::launch

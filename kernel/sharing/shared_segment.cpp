#include "kernel/sharing/shared_segment.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <mutex>

#include "ipc/socket.hpp"
#include "kernel/messaging/messaging.hpp"
#include "kernel/messaging/node.hpp"

namespace weft {
namespace {

constinit std::mutex offering;  // guards each segment's descriptors, and keeps one that is being served alive
constinit std::atomic<int> listeners = -1;

std::string address_of(weft_ticket ticket) { return fmt::format("weft/segment/{:016x}", ticket.key); }

Error refusal(const char* action, Bytes size) {
  const int cause = errno;
  const Error error = fail(MPI_ERR_NO_MEM, "cannot {} {} bytes of shared memory: {}. Check ulimit -n, -v and -f",
                           action, size, std::strerror(cause));
  errno = cause;
  return error;
}

Result<weft_ticket> draw_ticket(Bytes size) {
  weft_ticket ticket{0, size};
  if (getentropy(&ticket.key, sizeof ticket.key) != 0) return refusal("create", size);
  ticket.key |= 1;
  return ticket;
}

// The caller may hold a lock that its service thread is waiting for, while the maker waits likewise to attach a segment
// of this process. So it serves its own meanwhile.
ipc::Packet await_answer(int socket) {
  while (true) {
    // The timeout covers a first offer that another thread makes during the wait.
    constexpr int timeout_ms = 10;
    std::array<pollfd, 2> sources{{{socket, POLLIN, 0}, {segment_requests(), POLLIN, 0}}};
    poll(sources.data(), sources.size(), timeout_ms);
    if (sources[0].revents != 0) return ipc::receive_packet(socket, ipc::Wait::yes);
    if (sources[1].revents != 0) serve_segments();
  }
}

}  // namespace

Result<std::unique_ptr<SharedSegment>> SharedSegment::create(Bytes size) {
  std::unique_ptr<SharedSegment> segment(new SharedSegment(WEFT_TRY(draw_ticket(size))));
  segment->file_ = ipc::above_standard_streams(memfd_create("weft-shared", MFD_CLOEXEC));
  if (!segment->file_ || !segment->mapping_.map(segment->file_.get(), size) || !segment->offer()) {
    return refusal("create", size);
  }
  return segment;
}

Result<std::unique_ptr<SharedSegment>> SharedSegment::offer(int file) {
  struct stat status{};
  fstat(file, &status);
  std::unique_ptr<SharedSegment> segment(new SharedSegment(WEFT_TRY(draw_ticket(status.st_size))));
  segment->file_ = ipc::above_standard_streams(fcntl(file, F_DUPFD_CLOEXEC, 0));
  if (!segment->file_ || !segment->offer()) return refusal("offer", status.st_size);
  return segment;
}

Result<ipc::Descriptor> SharedSegment::fetch(weft_ticket ticket) {
  const ipc::Connection maker = ipc::connect_to(address_of(ticket));
  if (!maker.socket) return refusal("attach", ticket.size);
  ipc::Packet answer = await_answer(maker.socket.get());
  if (!answer.attachment) {
    errno = answer.closed ? ECONNRESET : EMFILE;
    return refusal("attach", ticket.size);
  }
  return std::move(answer.attachment);
}

Result<std::unique_ptr<SharedSegment>> SharedSegment::attach(weft_ticket ticket) {
  const ipc::Descriptor file = WEFT_TRY(fetch(ticket));
  std::unique_ptr<SharedSegment> segment(new SharedSegment(ticket));
  if (!segment->mapping_.map(file.get(), ticket.size)) return refusal("attach", ticket.size);
  return segment;
}

bool SharedSegment::offer() {
  const std::lock_guard lock(offering);
  if (listeners < 0) {
    listeners = ipc::above_standard_streams(epoll_create1(EPOLL_CLOEXEC)).release();
    if (listeners < 0) return false;
    this_node().knock(this_node().self());  // the service thread has one more thing to watch
  }
  listener_ = ipc::listen_at(address_of(ticket_));
  epoll_event event{EPOLLIN, {this}};
  return listener_ && epoll_ctl(listeners, EPOLL_CTL_ADD, listener_.get(), &event) == 0;
}

void SharedSegment::withdraw() {
  const std::lock_guard lock(offering);
  stop_offering();
  file_.reset();
}

void SharedSegment::stop_offering() {
  if (listener_) {
    // Closing alone would do neither while a forked child holds a copy.
    epoll_ctl(listeners, EPOLL_CTL_DEL, listener_.get(), nullptr);
    shutdown(listener_.get(), SHUT_RDWR);
  }
  listener_.reset();
}

int segment_requests() { return listeners; }

void serve_segments() {
  const std::lock_guard lock(offering);
  for (epoll_event event{}; epoll_wait(listeners, &event, 1, 0) == 1;) {
    auto& segment = *static_cast<SharedSegment*>(event.data.ptr);
    const ipc::Connection asker = ipc::accept_from(segment.listener_.get());
    if (asker.socket) {
      ipc::send_packet(asker.socket.get(), std::array<std::uint8_t, 1>{}, segment.file_.get(), ipc::Wait::no);
    } else if (errno != EACCES && errno != EAGAIN && errno != ECONNABORTED) {
      // Out of descriptors. This gives those who wait an error.
      segment.stop_offering();
    }
  }
}

}  // namespace weft

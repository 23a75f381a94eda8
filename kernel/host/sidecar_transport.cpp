// A transport in a sidecar, as its rank sees it: the sidecar's start, supervision and end.
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <deque>

#include "ipc/leftovers.hpp"
#include "ipc/segment.hpp"
#include "ipc/socket.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/host/placements.hpp"
#include "kernel/host/sidecar_port.hpp"
#include "kernel/host/sidecar_process.hpp"

namespace weft {
namespace {

using ipc::millisecond;
using ipc::Nanoseconds;

// Silence is counted in looks, not by the clock, so that a job that was suspended as a whole blames nobody.
constexpr int looks_per_timeout = 4;
constexpr Nanoseconds time_to_close = 200 * millisecond;

Error system_failure(std::string_view attempt) {
  return fail(MPI_ERR_OTHER, "cannot {} for a sidecar: {}", attempt, strerrordesc_np(errno));
}

class SidecarTransport final : public Transport {
 public:
  Result<> start(const Plugin& plugin, const weft_transport_setup& setup);
  ~SidecarTransport() override;

  const std::string& address() const override { return address_; }
  Port& port(int lane) override { return ports_[lane]; }
  pid_t sidecar_pid() const override { return pid_; }
  int alarm() const override { return tie_.socket.get(); }
  Result<Nanoseconds> supervise() override;

 private:
  Result<> hand_over(const ipc::Descriptor& descriptor) const;
  Result<ipc::Descriptor> hand_over_eventfd() const;
  Result<> make_segment(const Plugin& plugin, const weft_transport_setup& setup);
  Result<> await_answer();
  bool await_news(Nanoseconds at_most) const;
  std::string describe_death() const;

  ipc::Segment mapping_;
  SidecarTie tie_;
  std::deque<SidecarPort> ports_;
  pid_t pid_ = 0;
  std::string address_;
  std::vector<std::string> leftovers_;
  std::uint64_t heartbeat_ = 0;
  int silent_looks_ = 0;
  Nanoseconds look_at_ = 0;
};

Result<> SidecarTransport::hand_over(const ipc::Descriptor& descriptor) const {
  const std::array<std::uint8_t, 1> nothing{};
  if (!descriptor || !ipc::send_packet(tie_.socket.get(), nothing, descriptor.get()))
    return system_failure("open a file");
  return {};
}

Result<ipc::Descriptor> SidecarTransport::hand_over_eventfd() const {
  ipc::Descriptor made = ipc::above_standard_streams(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  WEFT_TRY(hand_over(made));
  return made;
}

Result<> SidecarTransport::make_segment(const Plugin& plugin, const weft_transport_setup& setup) {
  const ipc::Descriptor file =
      ipc::above_standard_streams(memfd_create("weft-sidecar", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  const std::size_t size = ipc::SidecarSegment::size_with(setup.lanes);
  // Unsealed, the sidecar could shrink it under the rank.
  if (!file || !mapping_.map(file.get(), size) || fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK) != 0) {
    return system_failure("map shared memory");
  }
  // A huge page would span slots, which the sidecar must be able to replace one by one.
  madvise(mapping_.base(), size, MADV_NOHUGEPAGE);
  ipc::SidecarSegment& segment = *(tie_.segment = reinterpret_cast<ipc::SidecarSegment*>(mapping_.base()));
  segment.layout = ipc::SidecarSegment::present_layout;
  segment.rank_pid = getpid();
  segment.setup = setup;
  segment.setup.former_address_size =
      std::string_view(static_cast<const char*>(setup.former_address), setup.former_address_size)
          .copy(segment.former_address.data(), segment.former_address.size());
  WEFT_TRY(sidecar_orders(plugin)).copy(segment.orders.data(), segment.orders.size());
  return hand_over(file);
}

Result<> SidecarTransport::start(const Plugin& plugin, const weft_transport_setup& setup) {
  if (setup.lanes > ipc::SidecarSegment::most_lanes) return fail(MPI_ERR_ARG, "{} lanes are too many", setup.lanes);
  auto [near_end, far_end] = ipc::socket_pair(SOCK_SEQPACKET);
  tie_.socket = std::move(near_end);
  if (!tie_.socket || !far_end) return system_failure("make a socket");
  WEFT_TRY(make_segment(plugin, setup));
  tie_.eventfd = WEFT_TRY(hand_over_eventfd());
  for (std::uint32_t lane = 0; lane < setup.lanes; ++lane)
    ports_.emplace_back(tie_, lane, WEFT_TRY(hand_over_eventfd()));
  pid_ = WEFT_TRY(start_sidecar(plugin, far_end.get()));
  leftovers_ = leftovers_of(plugin, pid_);
  far_end.reset();
  return await_answer();
}

Result<> SidecarTransport::await_answer() {
  for (int looks = 0; !await_news(settings().probe_timeout * millisecond / looks_per_timeout);) {
    if (++looks < looks_per_timeout) continue;
    tie_.condemn("hung");
    return fail(MPI_ERR_OTHER, "it did not open within probe_timeout, {} ms", settings().probe_timeout);
  }
  const std::vector<std::uint8_t> answer = ipc::receive_packet(tie_.socket.get(), ipc::Wait::no).bytes;
  if (answer.empty()) return fail(MPI_ERR_OTHER, "it {} while it was being opened in a sidecar", describe_death());
  address_.assign(answer.begin() + 1, answer.end());
  if (ipc::SidecarAnswer{answer[0]} != ipc::SidecarAnswer::opened) return fail(MPI_ERR_OTHER, "{}", address_);
  return {};
}

// After its answer, the only news on the sidecar's socket is its end.
bool SidecarTransport::await_news(Nanoseconds at_most) const {
  pollfd source{tie_.socket.get(), POLLIN, 0};
  const Nanoseconds deadline = ipc::now() + at_most;
  for (Nanoseconds left = at_most; left >= 0; left = deadline - ipc::now()) {
    const timespec timeout = ipc::to_timespec(left);
    if (ppoll(&source, 1, &timeout, nullptr) > 0) return true;
  }
  return false;
}

std::string SidecarTransport::describe_death() const {
  const char* const signal = sigabbrev_np(tie_.segment->fatal_signal);
  return signal != nullptr ? fmt::format("crashed with SIG{}", signal) : "was killed or exited";
}

Result<Nanoseconds> SidecarTransport::supervise() {
  const Nanoseconds now = ipc::now();
  if (now >= look_at_) {
    look_at_ = now + settings().sidecar_timeout * millisecond / looks_per_timeout;
    const std::uint64_t heartbeat = tie_.segment->heartbeat.load(std::memory_order_relaxed);
    silent_looks_ = std::exchange(heartbeat_, heartbeat) == heartbeat ? silent_looks_ + 1 : 0;
    if (silent_looks_ > 0) eventfd_write(tie_.eventfd.get(), 1);
    if (silent_looks_ > looks_per_timeout) tie_.condemn("did not answer within sidecar_timeout");
  }
  const char* const offence = tie_.offence;
  if (offence == nullptr && !await_news(0)) return look_at_ - now;
  return fail(MPI_ERR_OTHER, "the sidecar (pid {}) {}", pid_, offence != nullptr ? offence : describe_death());
}

SidecarTransport::~SidecarTransport() {
  if (pid_ == 0) return;
  tie_.segment->closing = 1;
  eventfd_write(tie_.eventfd.get(), 1);
  await_news(time_to_close);
  tie_.condemn("did not close");
  for (const std::string& pattern : leftovers_) ipc::remove_files(pattern);
}

}  // namespace

Result<std::unique_ptr<Transport>> open_in_sidecar(const Plugin& plugin, const weft_transport_setup& setup) {
  auto transport = std::make_unique<SidecarTransport>();
  WEFT_TRY(transport->start(plugin, setup));
  return {std::move(transport)};
}

}  // namespace weft

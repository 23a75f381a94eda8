// weft-sidecar runs one plugin for one rank, which starts it. ipc/sidecar_segment.hpp has their protocol for a
// transport, and schemas/planner_letters.hpp for a planner.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <stdexcept>

#include "ipc/segment.hpp"
#include "ipc/socket.hpp"
#include "schemas/planner_letters.hpp"
#include "tools/sidecar/host.hpp"
#include "tools/sidecar/loop.hpp"
#include "tools/sidecar/planning.hpp"

namespace weft::sidecar {
namespace {

ipc::SidecarSegment* segment = nullptr;

// The rank is not this process's parent, so it has no other way to learn the cause.
void note_crash(int signal) {
  segment->fatal_signal = signal;
  raise(signal);
}

void note_crashes() {
  struct sigaction action{};
  action.sa_handler = note_crash;
  action.sa_flags = SA_RESETHAND;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigaction(signal, &action, nullptr);
}

// These reach the rank's whole process group, and are the program's to act on.
void block_signals() {
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2}) sigaddset(&blocked, signal);
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
}

void drop_inherited_files() {
  closefrom(ipc::sidecar_socket + 1);
  fcntl(ipc::sidecar_socket, F_SETFD, FD_CLOEXEC);
  const ipc::Descriptor nothing = ipc::above_standard_streams(open("/dev/null", O_RDWR));
  dup2(nothing.get(), STDIN_FILENO);
  if (fcntl(STDERR_FILENO, F_GETFD) < 0) dup2(nothing.get(), STDERR_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

ipc::Descriptor take_descriptor() {
  ipc::Descriptor taken = ipc::receive_packet(ipc::sidecar_socket, ipc::Wait::no).attachment;
  if (!taken) throw std::runtime_error("it is for Weft's ranks to start, and needs a few free file descriptors");
  return taken;
}

bool answer(ipc::SidecarAnswer kind, std::string_view text) {
  text = text.substr(0, ipc::largest_packet - 1);
  std::vector<std::uint8_t> packet(text.begin(), text.end());
  packet.insert(packet.begin(), static_cast<std::uint8_t>(kind));
  return ipc::send_packet(ipc::sidecar_socket, packet);
}

// Nothing is torn down at the end: a plugin may still use its host from an exit handler.
[[noreturn]] void run(bool plans, bool& answered) {
  drop_inherited_files();
  block_signals();
  if (plans) serve_plans(take_descriptor().release());
  ipc::Segment mapping;
  if (const ipc::Descriptor file = take_descriptor(); !mapping.map(file.get(), lseek(file.get(), 0, SEEK_END))) {
    throw std::runtime_error("its sidecar cannot map shared memory");
  }
  segment = reinterpret_cast<ipc::SidecarSegment*>(mapping.base());
  if (segment->layout != ipc::SidecarSegment::present_layout) {
    throw std::runtime_error("weft-sidecar is of another release than the job");
  }
  const ipc::Descriptor eventfd = take_descriptor();
  weft_transport_setup setup = segment->setup;
  setup.former_address = segment->former_address.data();
  std::vector<ipc::Descriptor> rank_eventfds(setup.lanes);
  for (ipc::Descriptor& each : rank_eventfds) each = take_descriptor();
  note_crashes();

  const Host host(segment->orders.data(), "transport");
  const weft_transport_calls& calls = host.calls<weft_transport_calls>();
  weft_transport* const transport = host.open(setup);
  std::deque<Ferry> ferries;
  for (std::uint32_t lane = 0; lane < setup.lanes; ++lane) {
    ferries.emplace_back(calls, calls.lane(transport, lane), segment->lanes[lane], std::move(rank_eventfds[lane]));
  }
  std::array<char, WEFT_LARGEST_ADDRESS> address{};
  answered = answer(ipc::SidecarAnswer::opened, {address.data(), calls.address(transport, address.data())});
  serve(*segment, ferries, eventfd.get());
  calls.close(transport);
  std::exit(EXIT_SUCCESS);
}

}  // namespace
}  // namespace weft::sidecar

int main(int argc, char** argv) {
  bool answered = false;
  try {
    weft::sidecar::run(argc > 2 && std::string_view(argv[2]) == weft::planner_letters::planner_mode, answered);
  } catch (const std::exception& failure) {
    if (answered || !weft::sidecar::answer(weft::ipc::SidecarAnswer::failed, failure.what())) {
      std::fprintf(stderr, "weft-sidecar: %s\n", failure.what());
    }
    _exit(EXIT_FAILURE);
  }
}

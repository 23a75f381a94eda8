#include "kernel/diagnosis/doubts.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "ipc/system_file.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/host/plugin.hpp"
#include "kernel/memory/whereabouts.hpp"
#include "kernel/messaging/remote_lane.hpp"
#include "kernel/messaging/under_lanes.hpp"
#include "kernel/messaging/waiting.hpp"
#include "kernel/schedule/inquiry.hpp"
#include "schemas/agent.pb-c.h"

namespace weft {
namespace {

constexpr Doubts traffic = WEFT__AGENT__TESTIMONY__DOUBT__TRAFFIC;
constexpr std::string_view service_name = "weft-service";
constexpr std::string_view plugin_name = "weft-plugin";

// A plugin is loaded whose work may wait for something other than ranks, such as a device.
constinit std::atomic<bool> open_ended_plugin = false;

Doubts doubt_plugins() { return open_ended_plugin ? WEFT__AGENT__TESTIMONY__DOUBT__PLUGIN : 0; }

Doubts doubts_about_request(const Request* request) {
  if (request == nullptr || request->flags.kind < Request::Kind::operation) return 0;
  if (request->flags.kind == Request::Kind::generalized) return WEFT__AGENT__TESTIMONY__DOUBT__GENERALIZED;
  return doubt_plugins();
}

struct Thread {
  std::string name;
  char state = 0;  // if it could not be read
  std::uint64_t ticks = 0;
};

// The file reads "TID (NAME) STATE ...", and the name may hold any character.
Thread read_thread(pid_t thread) {
  const std::string status = ipc::read_system_file(fmt::format("/proc/self/task/{}/stat", thread));
  const std::size_t start = status.find('(');
  const std::size_t end = status.rfind(')');
  if (end == std::string::npos) return {};
  Thread found{status.substr(start + 1, end - start - 1)};
  unsigned long user = 0;
  unsigned long system = 0;
  std::sscanf(&status[end], ") %c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %lu %lu", &found.state, &user, &system);
  found.ticks = user + system;
  return found;
}

// Without a handler, an alarm can only end the process.
bool has_timer() {
  itimerval timer{};
  struct sigaction action{};
  getitimer(ITIMER_REAL, &timer);
  sigaction(SIGALRM, nullptr, &action);
  const bool handled = action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
  return (handled && timerisset(&timer.it_value)) || !ipc::read_system_file("/proc/self/timers").empty();
}

bool is_traced() {
  constexpr std::string_view field = "TracerPid:";
  const std::string status = ipc::read_system_file("/proc/self/status");
  const std::size_t at = status.find(field);
  return at != std::string::npos && std::atoi(&status[at + field.size()]) != 0;
}

// A channel's transfers include a window's waits for a lock, so only what a device may be doing for them counts.
Doubts doubts_about_channel(const Channel& channel) {
  if (channel.busy || channel.arriving != nullptr) return channel.has_ended() ? 0 : traffic;
  return channel.transfers > 0 && devices_present() ? traffic : 0;
}

// What is in a ring needs no account: its reader polls after it has been asked, and would count as moving.
Doubts doubts_about_lane(Lane& lane) {
  Doubts doubts = lane.operations > 0 ? doubt_plugins() : 0;
  if (lane.offers > 0 || !lane.cancelling.empty() || Inquiry::of(lane).is_inquiring()) doubts |= traffic;
  for (const auto& channel : lane.channels) doubts |= channel ? doubts_about_channel(*channel) : 0;
  if (!lane.remote) return doubts;
  for (auto& [peer, remote] : lane.remote->channels()) {
    link::Link& link = remote.link();
    if (!link.ended()) doubts |= link.settle() && link.is_open() ? doubts_about_channel(remote.channel()) : traffic;
  }
  link::Switchboard& board = lane.remote->board();
  return board.has_pending() || !board.remote_access().idle() ? doubts | traffic : doubts;
}

}  // namespace

void name_service_thread(pthread_t thread) { pthread_setname_np(thread, service_name.data()); }

void name_plugin_thread() { prctl(PR_SET_NAME, plugin_name.data()); }

void note_loading(const Plugin& plugin) {
  const bool is_planner =
      plugin.kind == "collective" && !has_capability(plugin, "mover") && !has_capability(plugin, "device_mover");
  const bool is_awaited =
      !is_planner && plugin.kind != "transport" && plugin.kind != "bootstrap" && plugin.kind != "hook";
  if (is_awaited && !has_capability(plugin, "self_contained")) open_ended_plugin = true;
}

Doubts doubts_about(Awaited awaited) {
  if (const auto* request = awaited.as<Request>()) return doubts_about_request(request);
  if (awaited.as<Awaited::Probe>() != nullptr) return 0;
  const auto* alternatives = awaited.as<Awaited::Alternatives>();
  if (alternatives == nullptr) return doubt_plugins();
  Doubts doubts = 0;
  for (const MPI_Request handle : alternatives->handles) {
    doubts |= doubts_about_request(RequestPool::find(reinterpret_cast<std::uintptr_t>(handle)));
  }
  return doubts;
}

Evidence examine_threads(std::span<const pid_t> waiting) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/proc/self/task"), closedir);
  if (!folder) return {WEFT__AGENT__TESTIMONY__DOUBT__IDLE_THREAD};
  Evidence evidence;
  while (const dirent* entry = readdir(folder.get())) {
    const pid_t id = std::atoi(entry->d_name);
    if (id == 0 || id == gettid() || std::ranges::count(waiting, id) > 0) continue;
    const Thread thread = read_thread(id);
    if (thread.state == 'Z') continue;
    evidence.movements += thread.ticks;
    if (thread.name == plugin_name) {
      evidence.doubts |= WEFT__AGENT__TESTIMONY__DOUBT__PLUGIN;
    } else if (thread.state != 'S') {
      evidence.doubts |= WEFT__AGENT__TESTIMONY__DOUBT__BUSY_THREAD;
    } else if (thread.name != service_name && (expects_concurrent_calls() || several_threads_have_waited())) {
      evidence.doubts |= WEFT__AGENT__TESTIMONY__DOUBT__IDLE_THREAD;
    }
  }
  return evidence;
}

Doubts examine_process() {
  Doubts doubts = 0;
  if (has_timer()) doubts |= WEFT__AGENT__TESTIMONY__DOUBT__TIMER;
  if (is_traced()) doubts |= WEFT__AGENT__TESTIMONY__DOUBT__DEBUGGER;
  if (is_connected_to_other_jobs()) doubts |= WEFT__AGENT__TESTIMONY__DOUBT__OTHER_JOB;
  if (!settings().end_on_deadlock) doubts |= WEFT__AGENT__TESTIMONY__DOUBT__SPARED;
  return doubts;
}

Evidence examine_lanes(bool anew) {
  Evidence evidence;
  under_each_lane([&](Lane& lane) {
    if (anew) Inquiry::of(lane).ask_again();
    evidence.doubts |= doubts_about_lane(lane);
    evidence.movements += lane.news;
  });
  return evidence;
}

}  // namespace weft

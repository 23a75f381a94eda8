#include "tests/transport/party.hpp"

#include <glob.h>
#include <sched.h>
#include <unistd.h>

#include <climits>
#include <cstring>

#include "kernel/control/small_file.hpp"

namespace weft::test {

std::string noise(std::size_t size, std::mt19937_64& random) {
  std::string bytes(size + 8, '\0');
  std::uint64_t word = random();
  for (std::size_t at = 0; at < size; at += 8, word = word * 6364136223846793005 + 1) std::memcpy(&bytes[at], &word, 8);
  bytes.resize(size);
  return bytes;
}

Frame random_frame(std::mt19937_64& random) {
  const auto up_to = [&](std::size_t most) { return random() % ((most >> random() % 16) + 1); };
  return {noise(1 + up_to(WEFT_LARGEST_HEAD - 1), random), noise(random() % 2 * up_to(WEFT_LARGEST_PAYLOAD), random)};
}

std::string test_folder() {
  std::array<char, PATH_MAX> path{};
  const std::string program = realpath("/proc/self/exe", path.data());
  return program.substr(0, program.rfind('/'));
}

const std::string& scratch_folder() {
  static std::string pattern = testing::TempDir() + "weft-plugins-XXXXXX";
  static const std::string folder = mkdtemp(pattern.data());
  return folder;
}

TransportChoice choose(std::string_view request) {
  auto found = find_transports(request);
  if (!found) throw std::runtime_error(last_failure());
  return found->front();
}

TransportChoice with_settings(const TransportChoice& choice, const std::map<std::string, std::string>& settings) {
  auto plugin = std::make_shared<Plugin>(*choice.plugin);
  for (const auto& [name, value] : settings) {
    EXPECT_TRUE(std::ranges::find(plugin->settings, name, &Setting::name)->assign(value));
  }
  return {plugin, choice.placement};
}

Plugin troubled(const std::string& trouble) {
  Plugin plugin = *choose("tcp").plugin;
  plugin.environment = {"TROUBLE=" + trouble, "CARRIER=" + plugin.library};
  plugin.library = test_folder() + "/troubled.so";
  return plugin;
}

TransportSetup setup_for(int rank) {
  return {{JobId{77}, Rank{rank}}, lanes, true, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}};
}

bool Talker::post(ProcessName peer, Frame& frame) {
  // The payload must be where it will stay before the port sees it.
  Frame& held = (leaving[++tokens_] = {peer, std::move(frame)}).second;
  const weft_outcome outcome =
      port->post(peer, {held.head.data(), held.payload.data(), static_cast<std::uint32_t>(held.head.size()),
                        static_cast<std::uint32_t>(held.payload.size()), tokens_});
  EXPECT_FALSE(outcome == WEFT_POSTED && held.payload.empty());
  // What a port no longer needs is spoilt, in case it looks again.
  if (outcome != WEFT_RETRY) std::ranges::fill(held.head, '!');
  if (outcome == WEFT_DONE) std::ranges::fill(held.payload, '!');
  if (outcome == WEFT_RETRY) frame = std::move(held);
  if (outcome != WEFT_POSTED) leaving.erase(tokens_);
  return outcome != WEFT_RETRY;
}

bool Talker::step() {
  bool moved = port->poll(*this);
  for (auto& [peer, frames] : outbox) {
    for (; !frames.empty() && post(peer, frames.front()); moved = true) frames.pop_front();
  }
  return moved;
}

bool Talker::idle() const {
  return leaving.empty() && std::ranges::all_of(outbox, [](const auto& entry) { return entry.second.empty(); });
}

weft_landing Talker::arrived(ProcessName peer, std::span<const std::byte> head, std::uint32_t payload_size) {
  const std::uint64_t token = ++tokens_;
  Frame& frame = landing[token] = {{reinterpret_cast<const char*>(head.data()), head.size()},
                                   std::string(drops_payloads ? 0 : payload_size, '?')};
  void* const place = frame.payload.empty() ? nullptr : frame.payload.data();
  if (place == nullptr) landed(peer, token);
  if (on_arrival) on_arrival(peer);
  return {place != nullptr && fixed_place != nullptr ? fixed_place : place, token};
}

void Talker::landed(ProcessName peer, std::uint64_t token) {
  received.push_back(std::move(landing.at(token)));
  senders.push_back(peer);
  landing.erase(token);
}

void Talker::sent(ProcessName peer, std::uint64_t token) {
  EXPECT_EQ(leaving.at(token).first, peer);
  leaving.erase(token);
}

void Talker::broken(ProcessName peer, std::string_view cause) {
  causes.emplace_back(cause);
  outbox.erase(peer);
  std::erase_if(leaving, [&](const auto& entry) { return entry.second.first == peer; });
}

Party::Party(const TransportChoice& choice, const TransportSetup& setup) {
  auto opened = open_transport(choice, setup);
  if (!opened) throw std::runtime_error(last_failure());
  transport = opened.take();
  name = setup.self;
  port = &transport->port(0);
}

bool run(const std::vector<Talker*>& talkers, const std::function<bool()>& done) {
  for (const ipc::Nanoseconds deadline = ipc::now() + 10 * ipc::second; !done();) {
    if (ipc::now() > deadline) return false;
    bool moved = false;
    for (Talker* talker : talkers) moved |= talker->step();
    if (!moved) sched_yield();
  }
  return true;
}

void run_for(const std::vector<Talker*>& talkers, ipc::Nanoseconds time) {
  EXPECT_TRUE(run(talkers, [end = ipc::now() + time] { return ipc::now() > end; }));
}

bool converse(Party& first, Party& second) {
  const auto say = [](Party& from, Party& to) {
    const Frame word{"word"};
    from.meet(to);
    to.received.clear();
    const bool heard = run({&from, &to}, [&] {
      // Once for each connection, as a link would after a break.
      if (to.received.empty() && (!from.outbox.contains(to.name))) from.send(to, word);
      return std::ranges::count(to.received, word) > 0;
    });
    from.outbox.erase(to.name);
    to.received.clear();
    to.senders.clear();
    return heard;
  };
  first.outbox.erase(second.name);
  second.outbox.erase(first.name);
  return say(first, second) && say(second, first);
}

std::size_t open_descriptors(pid_t process) {
  glob_t found{};
  glob(fmt::format("/proc/{}/fd/*", process).c_str(), GLOB_NOSORT, nullptr, &found);
  const std::size_t count = found.gl_pathc;
  globfree(&found);
  return count;
}

std::string contents_of(const std::string& path) { return read_small_file(path).take(); }

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

}  // namespace weft::test

int main(int count, char** arguments) {
  const char* const more = std::getenv("WEFT_PLUGIN_PATH");
  const std::string path =
      fmt::format("{}:{}:{}", weft::test::scratch_folder(), weft::test::test_folder(), more != nullptr ? more : "");
  setenv("WEFT_PLUGIN_PATH", path.c_str(), 1);
  setenv("WEFT_SIDECAR_TIMEOUT", "400", 1);
  setenv("WEFT_PROBE_TIMEOUT", "3000", 1);
  testing::InitGoogleTest(&count, arguments);
  const int status = RUN_ALL_TESTS();
  rmdir(weft::test::scratch_folder().c_str());
  return status;
}

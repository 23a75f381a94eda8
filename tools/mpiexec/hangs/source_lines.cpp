#include "tools/mpiexec/hangs/source_lines.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/processes/spawn.hpp"
#include "tools/mpiexec/text.hpp"

namespace weft::launch {
namespace {

constexpr std::size_t most_addresses = 4096;  // keeps a command line short enough

// What it has written by the deadline.
std::string output_of(const Program& program, Clock::time_point deadline) try {
  std::array<int, 2> ends{-1, -1};
  require(pipe2(ends.data(), O_CLOEXEC) == 0, "make a pipe");
  const ipc::Descriptor output(ends[0]);
  const auto nothing = [] { return ipc::Descriptor(open("/dev/null", O_RDWR | O_CLOEXEC)); };
  const pid_t process = spawn(program, {.streams = {nothing(), ipc::Descriptor(ends[1]), nothing()}});
  std::string text;
  std::array<char, 4096> piece{};
  for (pollfd source{output.get(), POLLIN, 0}; Clock::now() < deadline;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (poll(&source, 1, static_cast<int>(std::max<long>(left.count(), 0))) <= 0) continue;
    const ssize_t length = read(output.get(), piece.data(), piece.size());
    if (length <= 0) break;
    text.append(piece.data(), length);
  }
  kill(process, SIGKILL);
  // One that hangs on a file system must not hold up the report.
  waitpid(process, nullptr, Clock::now() < deadline ? 0 : WNOHANG);
  return text;
} catch (const Failure&) {
  return {};
}

// `place` reads "FILE:LINE", perhaps with a remark. Question marks stand for what is not known.
SourceLine parse(const CodeAddress& code, const std::string& function, const std::string& place) {
  SourceLine found{code, function != "??" ? function : ""};
  const std::size_t colon = place.rfind(':');
  if (colon != std::string::npos) found.line = std::atoi(&place[colon + 1]);
  if (found.line > 0) found.file = place.substr(0, colon);
  return found;
}

}  // namespace

void find_source_lines(std::map<CodeAddress, std::vector<SourceLine>>& addresses, Seconds limit) {
  const auto deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(limit);
  for (auto next = addresses.begin(); next != addresses.end() && Clock::now() < deadline;) {
    const std::string& object = next->first.object;
    Program program{"addr2line",
                    {"addr2line", "--addresses", "--functions", "--demangle", "--inlines", "--exe=" + object}};
    for (; next != addresses.end() && next->first.object == object; ++next) {
      if (program.command.size() < most_addresses) program.command.push_back(fmt::format("{:#x}", next->first.address));
    }
    std::string text = output_of(program, deadline);
    text.erase(text.rfind('\n') + 1);
    // Each address is followed by pairs of lines.
    const std::vector<std::string> lines = split(text, '\n');
    auto current = addresses.end();
    for (std::size_t at = 0; at + 1 < lines.size(); ++at) {
      if (lines[at].starts_with("0x")) {
        current = addresses.find({object, std::strtoull(lines[at].c_str(), nullptr, 16)});
      } else if (current != addresses.end()) {
        current->second.push_back(parse(current->first, lines[at], lines[at + 1]));
        ++at;
      }
    }
  }
  for (auto& [code, lines] : addresses) {
    if (lines.empty()) lines.push_back({code});
  }
}

}  // namespace weft::launch

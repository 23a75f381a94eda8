#include "tools/weft/screen.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace weft::tools {
namespace {

// The second screen, no cursor and no wrapping; and the reverse.
constexpr std::string_view enter_view = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr std::string_view leave_view = "\x1b[?7h\x1b[?25h\x1b[?1049l";

void put(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

std::string_view rendition(Line::Style style) {
  const char* const no_colour = std::getenv("NO_COLOR");
  switch (style) {
    case Line::Style::strong: return "1";
    case Line::Style::heading: return "7";
    case Line::Style::alarm: return no_colour != nullptr && *no_colour != '\0' ? "1;7" : "1;97;41";
    default: return "0";
  }
}

// Cut or padded to so many characters of UTF-8.
std::string fitted(std::string_view text, int width) {
  std::size_t length = 0;
  for (; length < text.size(); ++length) {
    if ((text[length] & 0xc0) == 0x80) continue;
    if (width == 0) break;
    --width;
  }
  return std::string(text.substr(0, length)).append(width, ' ');
}

}  // namespace

bool Screen::is_available() {
  const char* const terminal = std::getenv("TERM");
  return isatty(STDOUT_FILENO) != 0 && terminal != nullptr && *terminal != '\0' && terminal != std::string_view("dumb");
}

Screen::Screen() {
  sigset_t caught;
  sigemptyset(&caught);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH}) sigaddset(&caught, signal);
  sigprocmask(SIG_BLOCK, &caught, &former_mask_);
  signals_.reset(signalfd(-1, &caught, SFD_CLOEXEC));
  take_over();
}

Screen::~Screen() {
  give_back();
  sigprocmask(SIG_SETMASK, &former_mask_, nullptr);
}

void Screen::take_over() {
  if (termios modes{}; tcgetattr(STDIN_FILENO, &modes) == 0) {
    former_modes_ = modes;
    modes.c_lflag &= ~(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  }
  put(enter_view);
}

void Screen::give_back() const {
  put(leave_view);
  if (former_modes_) tcsetattr(STDIN_FILENO, TCSANOW, &*former_modes_);
}

Screen::Size Screen::size() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0 || size.ws_col == 0) return {24, 80};
  return {size.ws_row, size.ws_col};
}

void Screen::show(const std::vector<Line>& lines) {
  const auto [rows, columns] = size();
  std::string text;
  for (int row = 0; row < rows; ++row) {
    const Line line = row < std::ssize(lines) ? lines[row] : Line{};
    text += fmt::format("\x1b[{}H\x1b[{}m{}\x1b[0m", row + 1, rendition(line.style), fitted(line.text, columns));
  }
  put(text);
}

std::optional<std::string> Screen::wait(ipc::Nanoseconds deadline, int other) {
  std::array sources{pollfd{signals_.get(), POLLIN, 0}, pollfd{former_modes_ ? STDIN_FILENO : -1, POLLIN, 0},
                     pollfd{other, POLLIN, 0}};
  const timespec timeout = ipc::to_timespec(std::max<ipc::Nanoseconds>(deadline - ipc::now(), 0));
  if (ppoll(sources.data(), sources.size(), &timeout, nullptr) < 0) return "";
  if (signalfd_siginfo caught{}; sources[0].revents != 0 && read(signals_.get(), &caught, sizeof caught) > 0) {
    if (caught.ssi_signo == SIGWINCH) return "";
    if (caught.ssi_signo != SIGTSTP) return "q";
    give_back();
    raise(SIGSTOP);
    take_over();
    return "";
  }
  if (sources[1].revents == 0) return std::nullopt;
  std::array<char, 256> keys{};
  const ssize_t count = read(STDIN_FILENO, keys.data(), keys.size());
  return count > 0 ? std::string(keys.data(), count) : "q";
}

}  // namespace weft::tools

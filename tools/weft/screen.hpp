// Screen takes the terminal over for a view that fills it, and gives it back as it was, also on a signal.
#pragma once

#include <termios.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "ipc/clock.hpp"
#include "ipc/descriptor.hpp"

namespace weft::tools {

struct Line {
  enum class Style : std::uint8_t { plain, strong, heading, alarm };

  std::string text;
  Style style = Style::plain;
};

class Screen {
 public:
  struct Size {
    int rows;
    int columns;
  };

  // Whether the standard output is a terminal that can show one.
  static bool is_available();

  Screen();
  Screen(const Screen&) = delete;
  ~Screen();

  static Size size();
  // What does not fit is cut off.
  static void show(const std::vector<Line>& lines);
  // Gives what was typed, which is nothing if the view must only be shown again. A signal to end is a "q". Gives
  // nullopt at the deadline, or as soon as `other` can be read.
  std::optional<std::string> wait(ipc::Nanoseconds deadline, int other);

 private:
  void take_over();
  void give_back() const;

  sigset_t former_mask_{};
  ipc::Descriptor signals_;
  std::optional<termios> former_modes_;  // if keys are read
};

}  // namespace weft::tools

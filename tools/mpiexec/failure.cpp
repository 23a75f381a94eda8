#include "tools/mpiexec/failure.hpp"

// fmt is compiled in here: its shared library would bring the shared C++ runtime, which takes 0.6 ms to load.
#include <fmt/format-inl.h>

#include <cerrno>
#include <cstring>

template auto fmt::detail::thousands_sep_impl<char>(locale_ref) -> thousands_sep_result<char>;
template auto fmt::detail::decimal_point_impl<char>(locale_ref) -> char;

namespace weft::launch {

void require(bool succeeded, const char* action) {
  if (!succeeded) throw Failure{exit_status::failed, fmt::format("cannot {}: {}", action, std::strerror(errno))};
}

std::string describe_signal(int signal) { return fmt::format("signal {} ({})", signal, strsignal(signal)); }

}  // namespace weft::launch

#include "kernel/control/installation.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>

namespace weft {
namespace {

std::string find_library_folder() {
  Dl_info symbol;
  link_map* library = nullptr;
  dladdr1(reinterpret_cast<void*>(&find_library_folder), &symbol, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP);
  // The origin was made absolute at load time, while the name may be relative to a folder that the program has left.
  std::array<char, PATH_MAX> folder{};
  dlinfo(library, RTLD_DI_ORIGIN, folder.data());
  std::string path = fmt::format("{}/{}", folder.data(), basename(symbol.dli_fname));
  if (realpath(path.c_str(), folder.data()) != nullptr) path = folder.data();
  return path.substr(0, path.rfind('/'));
}

}  // namespace

std::string installed_path(std::string_view path) {
  if (path.starts_with('/')) return std::string(path);
  static const auto& library_folder = *new std::string(find_library_folder());
  std::string_view folder = library_folder;
  for (constexpr std::string_view up = "../"; path.starts_with(up); path.remove_prefix(up.size())) {
    folder = folder.substr(0, folder.rfind('/'));
  }
  return fmt::format("{}/{}", folder, path);
}

std::string installed_program(std::string_view folder, std::string_view name) {
  const std::string beside = installed_path(fmt::format("weft/{}", name));
  return access(beside.c_str(), X_OK) == 0 ? beside : installed_path(fmt::format("{}/{}", folder, name));
}

}  // namespace weft

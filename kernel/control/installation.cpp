#include "kernel/control/installation.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "ipc/descriptor.hpp"

namespace weft {
namespace {

// Far above any descriptor or settings file, and stops a path such as /dev/zero.
constexpr std::size_t largest_file = 1 << 20;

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

Error system_failure() {
  return fail(errno == ENOENT || errno == ENOTDIR ? MPI_ERR_NO_SUCH_FILE
              : errno == EACCES                   ? MPI_ERR_ACCESS
                                                  : MPI_ERR_IO,
              "{}", strerrordesc_np(errno));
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

Result<std::string> read_small_file(const std::string& path) {
  const ipc::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return system_failure();
  std::string contents;
  std::array<char, 4096> block;
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), block.data(), block.size()))) {
    if (count < 0) return system_failure();
    contents.append(block.data(), count);
    if (contents.size() > largest_file) return fail(MPI_ERR_IO, "It is larger than {} bytes", largest_file);
  }
  return contents;
}

}  // namespace weft

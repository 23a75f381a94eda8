#include "kernel/control/small_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "ipc/descriptor.hpp"

namespace weft {
namespace {

// Far above any descriptor or settings file, and stops a path such as /dev/zero.
constexpr std::size_t largest_file = 1 << 20;

Error system_failure() {
  return fail(errno == ENOENT || errno == ENOTDIR ? MPI_ERR_NO_SUCH_FILE
              : errno == EACCES                   ? MPI_ERR_ACCESS
                                                  : MPI_ERR_IO,
              "{}", strerrordesc_np(errno));
}

}  // namespace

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

#include "plugins/io/posix/failure.hpp"

#include <cerrno>
#include <cstring>

namespace weft::posix {
namespace {

int class_of(int cause) {
  switch (cause) {
    case ENOENT: return MPI_ERR_NO_SUCH_FILE;
    case EEXIST: return MPI_ERR_FILE_EXISTS;
    case EACCES:
    case EPERM: return MPI_ERR_ACCESS;
    case EROFS: return MPI_ERR_READ_ONLY;
    case ENOSPC:
    case EFBIG: return MPI_ERR_NO_SPACE;
    case EDQUOT: return MPI_ERR_QUOTA;
    case EBUSY:
    case ETXTBSY: return MPI_ERR_FILE_IN_USE;
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case ENOTDIR: return MPI_ERR_BAD_FILE;
    case ESPIPE: return MPI_ERR_UNSUPPORTED_OPERATION;
    case EFAULT: return MPI_ERR_BUFFER;
    case ENOMEM: return MPI_ERR_NO_MEM;
    default: return MPI_ERR_IO;
  }
}

}  // namespace

void check(int error_class) {
  if (error_class != MPI_SUCCESS) throw Failure{error_class, teams->failure_text()};
}

void fail_to(const char* verb, const std::string& name) {
  const int cause = errno;
  const char* reason = strerrordesc_np(cause);
  throw Failure{class_of(cause), std::string("cannot ") + verb + " \"" + name +
                                     "\": " + (reason != nullptr ? reason : "error " + std::to_string(cause))};
}

}  // namespace weft::posix

#include "ipc/segment.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <boost/interprocess/mapped_region.hpp>
#include <cerrno>

namespace weft::ipc {
namespace {

namespace interprocess = boost::interprocess;

struct Mappable {
  interprocess::mapping_handle_t get_mapping_handle() const { return {descriptor, false}; }
  int descriptor;
};

}  // namespace

Segment::Segment() = default;
Segment::Segment(Segment&&) noexcept = default;
Segment& Segment::operator=(Segment&&) noexcept = default;
Segment::~Segment() = default;

bool Segment::map(int descriptor, std::int64_t size) {
  // Growing a file past this limit would kill the process with SIGXFSZ.
  rlimit file_size{};
  if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && file_size.rlim_cur < static_cast<rlim_t>(size)) {
    errno = EFBIG;
    return false;
  }
  if (ftruncate(descriptor, size) != 0) return false;
  try {
    region_ = std::make_unique<interprocess::mapped_region>(Mappable{descriptor}, interprocess::read_write, 0, size);
  } catch (const interprocess::interprocess_exception& failure) {
    errno = failure.get_native_error();
    return false;
  }
  // Writing a core file would touch every page.
  madvise(base(), size, MADV_DONTDUMP);
  return true;
}

std::byte* Segment::base() const { return static_cast<std::byte*>(region_->get_address()); }

}  // namespace weft::ipc

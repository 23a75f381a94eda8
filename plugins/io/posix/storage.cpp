#include "plugins/io/posix/storage.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstring>

#include "ipc/copy.hpp"
#include "ipc/prefetch.hpp"
#include "ipc/slot.hpp"
#include "plugins/io/posix/failure.hpp"

namespace weft::posix {
namespace {

constexpr std::array<std::string_view, 10> prefixes{
    "ufs:", "nfs:", "lustre:", "gpfs:", "xfs:", "panfs:", "pvfs2:", "daos:", "ime:", "quobyte:"};
constexpr std::array<std::uint32_t, 6> local_file_systems{EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                                          F2FS_SUPER_MAGIC, TMPFS_MAGIC,     OVERLAYFS_SUPER_MAGIC};

constexpr Bytes widest_slow_skew = 31;
// Stays in the second cache.
constexpr Bytes detour_size = 256 * kibibyte;
// Mapping costs about as much as this many writes.
constexpr Count least_mapped_runs = 32;
// From this length a call costs less than the faults of a run's pages.
constexpr Bytes shortest_unmapped_run = 8 * kibibyte;

int open_descriptor(const std::string& path, int mode, int permissions) {
  const auto has = [mode](int bit) { return (mode & bit) != 0; };
  const auto open_for = [&](int access) {
    const int creation = has(MPI_MODE_CREATE) ? O_CREAT | (has(MPI_MODE_EXCL) ? O_EXCL : 0) : 0;
    return TEMP_FAILURE_RETRY(open(path.c_str(), access | creation | O_CLOEXEC | O_NOCTTY, permissions));
  };
  // Only what can be read can be mapped.
  const auto number = open_for(has(MPI_MODE_RDONLY) ? O_RDONLY : O_RDWR);
  return static_cast<int>(number < 0 && errno == EACCES && has(MPI_MODE_WRONLY) ? open_for(O_WRONLY) : number);
}

// Zen 3 runs the string move, with which the system copies, six times slower when the target lies a few bytes past the
// source within a page, as a block from malloc does past a page of the file. Zen 5 does not.
bool string_move_is_slow(std::uintptr_t to, std::uintptr_t from) {
#if defined(__x86_64__)
  if (!__builtin_cpu_is("amdfam19h")) return false;
  return (to - from - 1) % page < widest_slow_skew;
#else
  return static_cast<void>(to - from), false;
#endif
}

}  // namespace

std::string path_of(std::string_view name) {
  for (const std::string_view prefix : prefixes) {
    if (name.size() > prefix.size() && strncasecmp(name.data(), prefix.data(), prefix.size()) == 0) {
      return std::string(name.substr(prefix.size()));
    }
  }
  return std::string(name);
}

void remove_file(const std::string& path) {
  if (unlink(path.c_str()) != 0) fail_to("delete", path);
}

void Storage::open(const std::string& path, int mode, int permissions, bool shared) {
  path_ = path;
  descriptor_ = ipc::above_standard_streams(open_descriptor(path, mode, permissions));
  struct stat status{};
  struct statfs system{};
  if (!descriptor_ || fstat(descriptor_.get(), &status) != 0 || fstatfs(descriptor_.get(), &system) != 0) {
    fail_to("open", path_);
  }
  if (S_ISDIR(status.st_mode)) {
    errno = EISDIR;
    fail_to("open", path_);
  }
  block_size_ = std::max<Bytes>(status.st_blksize, page);
  local_ = std::ranges::count(local_file_systems, static_cast<std::uint32_t>(system.f_type)) > 0;
  allocates_ahead_ = system.f_type == EXT4_SUPER_MAGIC;
  mappable_ = local_ && S_ISREG(status.st_mode) && host->setting_number(host, "cross_process_copy") != 0;
  // An NFS client serves stale pages, and writes whole pages back with their stale parts, unless its cache is bypassed.
  caches_privately_ = system.f_type == NFS_SUPER_MAGIC;
  if (caches_privately_ && shared && fcntl(descriptor_.get(), F_SETFL, O_DIRECT) != 0) fail_to("open", path_);
}

bool Storage::readable() const { return (fcntl(descriptor_.get(), F_GETFL) & O_ACCMODE) != O_WRONLY; }

void Storage::close() {
  if (::close(descriptor_.release()) != 0 && errno != EINTR) fail_to("close", path_);
}

Bytes Storage::size() const {
  struct statx status{};
  if (statx(descriptor_.get(), "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &status) != 0) {
    fail_to("find the size of", path_);
  }
  return static_cast<Bytes>(status.stx_size);
}

void Storage::resize(Bytes size) {
  if (TEMP_FAILURE_RETRY(ftruncate(descriptor_.get(), size)) != 0) fail_to("resize", path_);
  changed_ = true;
}

void Storage::preallocate(Bytes size) {
  if (size == 0) return;
  do {
    errno = posix_fallocate(descriptor_.get(), 0, size);
  } while (errno == EINTR);
  if (errno != 0) fail_to("allocate space for", path_);
  changed_ = true;
}

void Storage::sync() {
  // A device such as /dev/null has nothing to synchronize, and says so with EINVAL.
  if (changed_.exchange(false) && TEMP_FAILURE_RETRY(fdatasync(descriptor_.get())) != 0 && errno != EINVAL) {
    changed_ = true;
    fail_to("synchronize", path_);
  }
  if (caches_privately_) {
    advise(POSIX_FADV_DONTNEED);
    size();
  }
}

void Storage::advise(int advice) const { posix_fadvise(descriptor_.get(), 0, 0, advice); }

bool Storage::needs_detour(std::uintptr_t to, std::uintptr_t from, Bytes length) const {
  return local_ && length >= page && string_move_is_slow(to, from);
}

void Storage::write_directly(Stretch stretch, const std::byte* from) {
  for (Bytes done = 0; done < stretch.size();) {
    const Bytes part =
        TEMP_FAILURE_RETRY(pwrite(descriptor_.get(), from + done, stretch.size() - done, stretch.first + done));
    if (part == 0) errno = ENOSPC;
    if (part <= 0) fail_to("write", path_);
    done += part;
    changed_.store(true, std::memory_order_release);
  }
}

// As pread. The system puts all but the first bytes a little early, which is quick, and they move up within the cache.
Bytes Storage::read_askew(Stretch stretch, std::byte* to) const {
  std::array<std::byte, widest_slow_skew> first;
  const Bytes skew = (reinterpret_cast<std::uintptr_t>(to) - stretch.first) % page;
  const std::array<iovec, 2> parts{
      {{first.data(), static_cast<std::size_t>(skew)}, {to, static_cast<std::size_t>(stretch.size() - skew)}}};
  const Bytes got = TEMP_FAILURE_RETRY(preadv(descriptor_.get(), parts.data(), parts.size(), stretch.first));
  if (got <= 0) return got;
  if (got > skew) std::memmove(to + skew, to, got - skew);
  std::memcpy(to, first.data(), std::min(got, skew));
  return got;
}

Bytes Storage::read(Stretch stretch, std::byte* to) const {
  Bytes done = 0;
  while (done < stretch.size()) {
    const Stretch rest{stretch.first + done, stretch.end};
    const Bytes part = needs_detour(reinterpret_cast<std::uintptr_t>(to + done), rest.first, rest.size())
                           ? read_askew({rest.first, std::min(rest.first + detour_size, rest.end)}, to + done)
                           : TEMP_FAILURE_RETRY(pread(descriptor_.get(), to + done, rest.size(), rest.first));
    if (part < 0) fail_to("read", path_);
    if (part == 0) break;
    done += part;
  }
  return done;
}

void Storage::write(Stretch stretch, const std::byte* from, Scratch& detour) {
  if (needs_detour(stretch.first, reinterpret_cast<std::uintptr_t>(from), stretch.size())) {
    return write_from_cache(stretch, from, detour);
  }
  write_directly(stretch, from);
}

// The parts end at multiples of their size, so that a new file gets folios of that size.
void Storage::write_from_cache(Stretch stretch, const std::byte* from, Scratch& detour) {
  for (Bytes at = stretch.first; at < stretch.end;) {
    const Stretch part{at, std::min((at / detour_size + 1) * detour_size, stretch.end)};
    const std::byte* bytes = from + (at - stretch.first);
    if (needs_detour(at, reinterpret_cast<std::uintptr_t>(bytes), part.size())) {
      std::byte* const copy = Image(detour, part).at(at);
      ipc::copy(copy, bytes, part.size());
      bytes = copy;
    } else {
      // Loads proved quicker than prefetches.
      for (Bytes line = 0; line < part.size(); line += ipc::cache_line) asm volatile("" : : "r"(bytes[line]));
    }
    write_directly(part, bytes);
    at = part.end;
  }
}

// The system dirties all of a mapped folio, so the gaps must leave hardly any page out.
bool Storage::maps(Stretch hull, Bytes size, Count runs) const {
  return mappable_ && runs >= least_mapped_runs && size / runs < shortest_unmapped_run &&
         (hull.size() - size) / runs <= page;
}

bool Storage::extend_over(Stretch hull) {
  if (size() >= hull.end) return true;
  return allocates_ahead_ && TEMP_FAILURE_RETRY(fallocate(descriptor_.get(), 0, hull.first, hull.size())) == 0;
}

void Storage::write(Blocks blocks, const std::byte* from, Scratch& detour) {
  Bytes size = 0;
  for (const weft_block& block : blocks) size += block.length * block.count;
  if (maps(hull_of(blocks), size, runs_in(blocks)) && write_mapped(blocks, from, size)) return;
  for_each_run(blocks, [&](Bytes position, Bytes length) {
    write({position, position + length}, from, detour);
    from += length;
  });
}

// The system makes the stores, so a full disk or a truncation fails the call where a store of this thread would raise
// SIGBUS. The caller then writes all runs again in the usual way, and learns the cause.
bool Storage::write_mapped(Blocks blocks, const std::byte* from, Bytes size) {
  const Stretch hull = hull_of(blocks);
  // Unlike ftruncate, neither can shorten a file that another process has extended meanwhile.
  if (!extend_over(hull)) write_directly({hull.end - 1, hull.end}, from + size - 1);

  const Bytes origin = hull.first / largest_folio * largest_folio;
  const Bytes mapped_size = end_of_batch(hull.end - 1) - origin;
  void* const mapping = mmap(nullptr, mapped_size, PROT_WRITE, MAP_SHARED, descriptor_.get(), origin);
  if (mapping == MAP_FAILED) return mappable_ = false;
  if (hull.size() > largest_folio / 2) madvise(mapping, mapped_size, MADV_HUGEPAGE);
  std::array<iovec, IOV_MAX> targets;
  std::size_t listed = 0;
  iovec source{const_cast<std::byte*>(from), 0};
  bool good = true;
  const auto flush = [&, self = getpid()] {
    good =
        good && process_vm_readv(self, targets.data(), listed, &source, 1, 0) == static_cast<ssize_t>(source.iov_len);
    source = {static_cast<std::byte*>(source.iov_base) + source.iov_len, 0};
    listed = 0;
  };
  for_each_run(blocks, [&](Bytes position, Bytes length) {
    if (listed == targets.size()) flush();
    std::byte* const target = static_cast<std::byte*>(mapping) + (position - origin);
    // The system would wait for each run's lines in turn. A prefetch never faults.
    ipc::prefetch_to_write(target);
    ipc::prefetch_to_write(target + length - 1);
    targets[listed++] = {target, static_cast<std::size_t>(length)};
    source.iov_len += length;
  });
  flush();
  munmap(mapping, mapped_size);
  changed_ = true;
  if (!good) mappable_ = false;
  return good;
}

}  // namespace weft::posix

#include "ipc/remote_memory.hpp"

#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstring>

namespace weft::ipc {
namespace {

std::uint64_t own_cookie = 0;

bool transfer(decltype(process_vm_readv) call, pid_t pid, const void* here, std::uint64_t there, std::size_t length) {
  const iovec local{const_cast<void*>(here), length};
  const iovec remote{reinterpret_cast<void*>(there), length};
  return call(pid, &local, 1, &remote, 1, 0) == static_cast<ssize_t>(length);
}

}  // namespace

Passport issue_passport(pid_t ancestor) {
  // This fails where Yama is absent, and then there is no need for it.
  if (ancestor != 0) prctl(PR_SET_PTRACER, ancestor, 0, 0, 0);
  // No cookie means no access.
  if (getrandom(&own_cookie, sizeof own_cookie, 0) != sizeof own_cookie) own_cookie = 0;
  return {getpid(), reinterpret_cast<std::uint64_t>(&own_cookie), own_cookie};
}

bool RemoteMemory::usable() {
  if (access_ != Access::untried) return !denied();
  std::uint64_t found = 0;
  if (passport_->cookie == 0) {
    access_ = Access::denied;
  } else if (passport_->cookie == own_cookie) {
    access_ = Access::own;
  } else {
    const bool read = transfer(process_vm_readv, passport_->pid, &found, passport_->cookie_address, sizeof found);
    access_ = read && found == passport_->cookie ? Access::granted : Access::denied;
  }
  return !denied();
}

bool RemoteMemory::read(std::byte* to, std::uint64_t from, std::int64_t length) {
  if (!usable()) return false;
  if (access_ == Access::own) {
    std::memmove(to, reinterpret_cast<const void*>(from), length);
  } else if (!transfer(process_vm_readv, passport_->pid, to, from, length)) {
    access_ = Access::denied;
  }
  return !denied();
}

bool RemoteMemory::write(std::uint64_t to, const std::byte* from, std::int64_t length) {
  if (!usable()) return false;
  if (access_ == Access::own) {
    std::memmove(reinterpret_cast<void*>(to), from, length);
  } else if (!transfer(process_vm_writev, passport_->pid, from, to, length)) {
    access_ = Access::denied;
  }
  return !denied();
}

}  // namespace weft::ipc

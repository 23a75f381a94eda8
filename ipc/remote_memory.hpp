// RemoteMemory copies straight between this process and another, where the system allows it.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>

namespace weft::ipc {

// What a process publishes so that others can reach its memory. In a container its pid may name another process,
// so they first look for the cookie there.
struct Passport {
  pid_t pid;
  std::uint64_t cookie_address;
  std::uint64_t cookie;
};

// Opens this process's memory to the descendants of `ancestor`, if that is not 0.
Passport issue_passport(pid_t ancestor);

class RemoteMemory {
 public:
  // The passport is not read until the first copy.
  explicit RemoteMemory(const Passport& passport) : passport_(&passport) {}

  bool denied() const { return access_ == Access::denied; }

  // A copy that fails may have been made in part, and none is tried after it.
  bool read(std::byte* to, std::uint64_t from, std::int64_t length);
  bool write(std::uint64_t to, const std::byte* from, std::int64_t length);

 private:
  enum class Access : std::uint8_t { untried, own, granted, denied };

  bool usable();

  const Passport* passport_;
  Access access_ = Access::untried;
};

}  // namespace weft::ipc

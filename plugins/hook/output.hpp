// Output is a file that a hook writes its findings to. A process that sums up more than once adds to it.
#pragma once

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <string>

#include "ipc/descriptor.hpp"
#include "schemas/hook.h"
#include "schemas/teams.h"

namespace weft::hook {

// What sets a report apart from the others that the same settings lead to: those of spawned jobs, and those of ranks
// that sum up alone.
inline std::string distinction(const weft_team& team, const weft_hook_process& process) {
  return (process.spawned != 0 ? fmt::format(".spawned-{:08x}", process.job >> 32) : "") +
         (team.size < process.size ? fmt::format(".rank-{}", process.rank) : "");
}

// Says whether all of it was written. If not, errno tells why.
inline bool write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(file, bytes.data(), bytes.size()));
    if (written < 0) return false;
    bytes.remove_prefix(written);
  }
  return true;
}

class Output {
 public:
  // Empties the file.
  explicit Output(std::string path)
      : path_(std::move(path)),
        file_(ipc::above_standard_streams(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666))) {
    if (!file_) note_failure();
  }

  void write(std::string_view bytes) {
    if (failure_.empty() && !write_all(file_.get(), bytes)) note_failure();
  }
  void replace(std::string_view bytes) {
    if (failure_.empty() && (ftruncate(file_.get(), 0) != 0 || lseek(file_.get(), 0, SEEK_SET) != 0)) note_failure();
    write(bytes);
  }

  const std::string& path() const { return path_; }
  // The first, or empty.
  const std::string& failure() const { return failure_; }

 private:
  void note_failure() { failure_ = fmt::format("cannot write {}: {}", path_, strerrordesc_np(errno)); }

  std::string path_;
  ipc::Descriptor file_;
  std::string failure_;
};

}  // namespace weft::hook

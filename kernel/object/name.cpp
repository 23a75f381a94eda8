#include "kernel/object/name.hpp"

#include <mpi.h>

#include <mutex>

namespace weft {
namespace {

constinit std::mutex name_mutex;

}  // namespace

std::string Name::get() const {
  const std::lock_guard lock(name_mutex);
  return given_ ? *given_ : initial_;
}

void Name::set(std::string_view name) {
  name = name.substr(0, MPI_MAX_OBJECT_NAME - 1);
  auto given = std::make_unique<std::string>(name.substr(0, name.find_last_not_of(' ') + 1));
  const std::lock_guard lock(name_mutex);
  given_.swap(given);
}

}  // namespace weft

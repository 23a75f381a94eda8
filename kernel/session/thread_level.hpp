// The standard's thread levels and their names.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace weft {

struct ThreadLevel {
  int value;
  std::string_view name;
};

constexpr std::array<ThreadLevel, 4> thread_levels{{{MPI_THREAD_SINGLE, "MPI_THREAD_SINGLE"},
                                                    {MPI_THREAD_FUNNELED, "MPI_THREAD_FUNNELED"},
                                                    {MPI_THREAD_SERIALIZED, "MPI_THREAD_SERIALIZED"},
                                                    {MPI_THREAD_MULTIPLE, "MPI_THREAD_MULTIPLE"}}};

// Empty if `value` is no thread level.
constexpr std::string_view thread_level_name(int value) {
  const auto* level = std::ranges::find(thread_levels, value, &ThreadLevel::value);
  return level != thread_levels.end() ? level->name : "";
}

}  // namespace weft

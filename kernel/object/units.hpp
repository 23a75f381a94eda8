// The distinct number types of the kernel, so that a rank is never passed as a tag.
#pragma once

#include <mpi.h>

#include <cstdint>

namespace weft {

enum class Rank : std::int32_t {};
enum class Tag : std::int32_t {};
enum class Context : std::uint64_t {};
using Bytes = std::int64_t;
using Count = std::int64_t;

constexpr Rank any_source{MPI_ANY_SOURCE};
constexpr Rank no_process{MPI_PROC_NULL};
constexpr Tag any_tag{MPI_ANY_TAG};

constexpr int number(Rank rank) { return static_cast<int>(rank); }
constexpr int number(Tag tag) { return static_cast<int>(tag); }
constexpr std::uint64_t number(Context context) { return static_cast<std::uint64_t>(context); }

}  // namespace weft

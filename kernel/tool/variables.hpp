// The performance variables. docs/tools.md describes them to users.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "kernel/object/units.hpp"

namespace weft {

enum class Subject : std::uint8_t { messaging, links };

struct PerformanceVariable {
  // The others give a total that never falls, of which a tool sees what was added while it had started them.
  bool is_continuous() const { return kind == MPI_T_PVAR_CLASS_LEVEL || kind == MPI_T_PVAR_CLASS_STATE; }

  std::string_view name;
  int kind;  // an MPI_T_PVAR_CLASS_ constant
  Subject subject;
  bool of_communicator;
  // Needs no lane held. The context is the communicator's, if it has one. A timer gives nanoseconds.
  std::uint64_t (*read)(std::optional<Context> context);
  std::string_view description;
};

std::span<const PerformanceVariable> performance_variables();

}  // namespace weft

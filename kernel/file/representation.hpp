// Representation is a way of writing numbers in a file: the machine's own, external32, or one of the program's.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "kernel/error/result.hpp"

namespace weft {

struct Representation {
  enum class Kind : std::uint8_t { native, external32, registered };
  // A null function leaves the bytes as they are.
  using Converter = std::variant<MPI_Datarep_conversion_function*, MPI_Datarep_conversion_function_c*>;

  std::string name;
  Kind kind = Kind::registered;
  Converter read;
  Converter write;
  MPI_Datarep_extent_function* extent = nullptr;
  void* state = nullptr;
};

// They last as long as the process.
Result<const Representation*> find_representation(std::string_view name);
Result<> add_representation(Representation representation);

}  // namespace weft

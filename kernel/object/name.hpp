// Name is the label that a program can put on a communicator, a datatype or a window.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace weft {

class Name {
 public:
  // `initial` is a literal, so that predefined objects are named without an allocation.
  constexpr explicit Name(const char* initial = "") : initial_(initial) {}

  std::string get() const;
  // Cuts the name to what MPI_MAX_OBJECT_NAME holds. Trailing blanks are not part of it.
  void set(std::string_view name);

 private:
  const char* initial_;
  std::unique_ptr<std::string> given_;
};

}  // namespace weft

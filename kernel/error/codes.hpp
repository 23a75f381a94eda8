// The error classes of the standard, and the classes, codes and strings that the program adds.
#pragma once

#include <string>
#include <string_view>

#include "kernel/error/result.hpp"

namespace weft {

// The kernel's own codes are their classes. Both fail for a number that is no code.
Result<int> class_of_error(int code);
Result<std::string> text_of_error(int code);

// The largest class, and never less than MPI_ERR_LASTCODE.
int last_error_class();

Result<int> add_error_class();
Result<int> add_error_code(int error_class);
Result<> add_error_string(int code, std::string_view text);

Result<> remove_error_class(int error_class);
Result<> remove_error_code(int code);
Result<> remove_error_string(int code);

}  // namespace weft

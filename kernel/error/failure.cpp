#include "kernel/error/result.hpp"

namespace weft {
namespace {

thread_local std::string failure_text;

}  // namespace

Error record_failure(int code, fmt::string_view format, fmt::format_args arguments) {
  failure_text = fmt::vformat(format, arguments);
  return {code};
}

const std::string& last_failure() { return failure_text; }

}  // namespace weft

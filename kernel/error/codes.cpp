#include "kernel/error/codes.hpp"

#include <climits>
#include <map>
#include <mutex>
#include <optional>
#include <ranges>

#include "kernel/error/classes.hpp"

namespace weft {
namespace {

struct AddedCode {
  int error_class;  // a class is a code of its own class
  int members = 0;  // of a class: the other codes in it
  std::optional<std::string> text;
};

constinit std::mutex added_mutex;

// The functions of this namespace need added_mutex held.
std::map<int, AddedCode>& added() {
  static auto& codes = *new std::map<int, AddedCode>;
  return codes;
}

Result<AddedCode*> find_added(int code) {
  if (const auto found = added().find(code); found != added().end()) return &found->second;
  if (standard_error_text(code) != nullptr) return fail(MPI_ERR_ARG, "error code {} is predefined", code);
  return fail(MPI_ERR_ARG, "{} is no error code", code);
}

Result<AddedCode*> find_added_class(int error_class) {
  AddedCode* found = WEFT_TRY(find_added(error_class));
  if (found->error_class != error_class) return fail(MPI_ERR_ARG, "{} is an error code, not a class", error_class);
  return found;
}

Result<int> next_code() {
  const int last = added().empty() ? MPI_ERR_LASTCODE : added().rbegin()->first;
  if (last == INT_MAX) return fail(MPI_ERR_OTHER, "all error codes are in use");
  return last + 1;
}

Result<> check_has_no_text(int code) {
  if (!added().at(code).text) return {};
  return fail(MPI_ERR_ARG, "error code {} still has a string; call MPI_Remove_error_string first", code);
}

}  // namespace

Result<int> class_of_error(int code) {
  if (standard_error_text(code) != nullptr) return code;
  const std::lock_guard lock(added_mutex);
  return WEFT_TRY(find_added(code))->error_class;
}

Result<std::string> text_of_error(int code) {
  if (const char* text = standard_error_text(code)) return std::string(text);
  const std::lock_guard lock(added_mutex);
  return WEFT_TRY(find_added(code))->text.value_or("");
}

int last_error_class() {
  const std::lock_guard lock(added_mutex);
  for (const auto& [code, entry] : std::views::reverse(added())) {
    if (entry.error_class == code) return code;
  }
  return MPI_ERR_LASTCODE;
}

Result<int> add_error_class() {
  const std::lock_guard lock(added_mutex);
  const int error_class = WEFT_TRY(next_code());
  added().emplace(error_class, AddedCode{error_class});
  return error_class;
}

Result<int> add_error_code(int error_class) {
  const std::lock_guard lock(added_mutex);
  AddedCode* owner = standard_error_text(error_class) == nullptr ? WEFT_TRY(find_added_class(error_class)) : nullptr;
  const int code = WEFT_TRY(next_code());
  added().emplace(code, AddedCode{error_class});
  if (owner != nullptr) ++owner->members;
  return code;
}

Result<> add_error_string(int code, std::string_view text) {
  if (text.size() > MPI_MAX_ERROR_STRING) {
    return fail(MPI_ERR_ARG, "string has {} characters, but may have only {}", text.size(), MPI_MAX_ERROR_STRING);
  }
  const std::lock_guard lock(added_mutex);
  WEFT_TRY(find_added(code))->text = text;
  return {};
}

Result<> remove_error_class(int error_class) {
  const std::lock_guard lock(added_mutex);
  if (const int members = WEFT_TRY(find_added_class(error_class))->members; members > 0) {
    return fail(MPI_ERR_ARG, "error class {} still has {} codes; remove them first", error_class, members);
  }
  WEFT_TRY(check_has_no_text(error_class));
  added().erase(error_class);
  return {};
}

Result<> remove_error_code(int code) {
  const std::lock_guard lock(added_mutex);
  const int error_class = WEFT_TRY(find_added(code))->error_class;
  if (error_class == code) return fail(MPI_ERR_ARG, "{} is an error class; use MPI_Remove_error_class", code);
  WEFT_TRY(check_has_no_text(code));
  if (const auto owner = added().find(error_class); owner != added().end()) --owner->second.members;
  added().erase(code);
  return {};
}

Result<> remove_error_string(int code) {
  const std::lock_guard lock(added_mutex);
  std::optional<std::string>& text = WEFT_TRY(find_added(code))->text;
  if (!text) return fail(MPI_ERR_ARG, "error code {} has no string", code);
  text.reset();
  return {};
}

}  // namespace weft

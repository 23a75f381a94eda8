// Notes are messages between processes that have no communicator in which to agree on a new one.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "kernel/error/result.hpp"
#include "kernel/group/process.hpp"

namespace weft {

// May wait until the addressee awaits a note, of any subject.
void send_note(ProcessName to, std::string_view subject, std::string_view body);
// The body of the oldest note from that process with exactly this subject. Any threads may wait at once.
// After a mishap `check_hope` is asked now and then, on any of them, and the wait ends with its failure.
using CheckHope = std::function<Result<>()>;
Result<std::string> await_note(ProcessName from, std::string_view subject, const CheckHope& check_hope);

}  // namespace weft

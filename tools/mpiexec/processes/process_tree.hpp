// Finds and ends the descendants of this process. It must be a subreaper, so that orphans become its children.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

namespace weft::launch {

// 0 if there is no such process.
pid_t parent_of(pid_t process);
// By a signal or by a debugger.
bool is_stopped(pid_t process);
// 0 once its first thread is past the point of no return in its exit.
std::int64_t resident_bytes(pid_t process);
// Whether all its threads are past that point. None then runs the program's code or touches any memory again.
bool has_let_go_of_memory(pid_t process);
bool has_children();
std::vector<pid_t> children();
// Kills and reaps every descendant, but for the children in `spared` and their own descendants.
void kill_descendants(const std::vector<pid_t>& spared = {});
// Whether `process` is `ancestor` or descends from it, by their parents as they are now.
bool descends_from(pid_t process, pid_t ancestor);

}  // namespace weft::launch

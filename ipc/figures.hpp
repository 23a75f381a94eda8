// Figures as people read them: three digits and a unit.
#pragma once

#include <string>

namespace weft::ipc {

std::string spell_count(double count);       // 999, 1.23k, 45.6M
std::string spell_bytes(double bytes);       // 999 B, 1.23 KiB
std::string spell_time(double nanoseconds);  // 999 ns, 1.23 us, 4567 s

}  // namespace weft::ipc

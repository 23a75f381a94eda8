// What the processor's string move is good for.
#pragma once

namespace weft::ipc {

// Whether no loop copies quicker between cores, at any alignment. Such a move overwrites a line without fetching it
// from the core that read it last. Zen 4 has the slow alignments of Zen 3.
inline bool string_move_is_best() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx512f") && !__builtin_cpu_is("amdfam19h");
#else
  return false;
#endif
}

}  // namespace weft::ipc

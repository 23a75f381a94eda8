// Asks for a cache line ahead of its use.
#pragma once

namespace weft::ipc {

// Always inlined, because a compiler that sees no effect in a function drops the call.
[[gnu::always_inline]] inline void prefetch_to_read(const void* address) { __builtin_prefetch(address); }

// Also takes the line from every other core.
inline void prefetch_to_write(const void* address) {
#if defined(__x86_64__)
  // The builtin gives a read prefetch unless the whole program is compiled for a newer processor.
  asm volatile("prefetchw %a0" : : "p"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

}  // namespace weft::ipc

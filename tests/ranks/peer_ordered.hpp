// ThreadSanitizer sees one process. When a rank's service thread stores into a window, it is the peer's synchronization
// that orders this with the program's own loads, which looks like a race.
#pragma once

#include <cstddef>

#ifdef __SANITIZE_THREAD__
extern "C" void AnnotateBenignRaceSized(const char* file, int line, const volatile void* memory, std::size_t size,
                                        const char* description);
#endif

namespace ranks {

// Races on these bytes, and on no others, are not reported from now on.
inline void ordered_by_peers([[maybe_unused]] const void* memory, [[maybe_unused]] std::size_t size) {
#ifdef __SANITIZE_THREAD__
  AnnotateBenignRaceSized(__FILE__, __LINE__, memory, size, "the memory of a window");
#endif
}

}  // namespace ranks

// LibraryWatch gives a word that stays 0 until the process loads a library, so that nobody has to ask the loader.
//
// The loader keeps its libraries in a list, and adds to the end. The word is the link of the last one. That must not be
// one of the program's, which could be unloaded, so the watch puts an empty library there.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string_view>

#include "ipc/clock.hpp"

namespace weft {

// Whether the file name of a loaded library begins like this.
bool is_library_loaded(std::string_view prefix);

// Thread-safe.
class LibraryWatch {
 public:
  // It points `word` at a word that is not 0, and at the list's end once no library has come for a while.
  explicit LibraryWatch(std::atomic<const std::uintptr_t*>& word);

  // For whoever finds that the word is not 0. Asks `is_there` if libraries have come. Once that has said yes, the word
  // stays as it is. It may load a library, so no lock is held.
  bool finds(bool (*is_there)());
  // Makes the word 0 for good.
  void end();

 private:
  bool is_time_to_mark();
  const std::uintptr_t* mark_end();

  std::atomic<const std::uintptr_t*>& word_;
  std::mutex mutex_;
  std::uint64_t loads_ = 0;  // as many libraries had ever been loaded when the question was last asked
  std::uint32_t quiet_looks_ = 0;
  ipc::Nanoseconds raised_at_ = 0;
  bool found_ = false;
  bool marking_ = false;
  void* marker_ = nullptr;
};

}  // namespace weft

// Workspace is the memory that one access works in. It goes back to a pool, so that the next finds its pages in place.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <vector>

#include "plugins/io/posix/services.hpp"

namespace weft::posix {

// Starts on a page, and takes memory only where it is touched.
class Scratch {
 public:
  // Growing loses the contents.
  std::byte* reserve(Bytes size);
  Bytes size() const { return size_; }

 private:
  std::unique_ptr<std::byte, decltype(&std::free)> bytes_{nullptr, std::free};
  Bytes size_ = 0;
};

class Workspace {
 public:
  struct GiveBack {
    void operator()(Workspace* workspace) const;
  };
  using Lease = std::unique_ptr<Workspace, GiveBack>;

  static Lease borrow();
  // Frees the idle ones that are large.
  static void trim();

  Scratch image;     // a stretch of the file
  Scratch coverage;  // which bytes of that are new
  Scratch packed;    // this rank's data, if the program's buffer is not plain
  Scratch visitors;  // other ranks' data and blocks
  Scratch detour;    // between the file and memory that is aligned badly for it
  std::vector<weft_block> blocks;

 private:
  Workspace* next_idle_ = nullptr;
};

}  // namespace weft::posix

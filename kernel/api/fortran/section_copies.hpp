// SectionCopies stands in for the array sections of a call that has no datatype for each buffer, such as a reduction.
#pragma once

#include <memory>

#include "kernel/api/fortran/sections.hpp"
#include "kernel/request/escort.hpp"

namespace weft::fortran {

class SectionCopies final : public Escort {
 public:
  // Gives a copy without gaps.
  void* add(const Array& array, bool written);

  void before_start() override;
  void after_finish() override;

 private:
  struct Copy {
    void fill() const;

    Array array;
    // If MPI writes, a second copy follows. Only what differs from that goes back: a buffer that counts at the root
    // alone stays the program's to change elsewhere.
    std::unique_ptr<std::byte[]> bytes;
    bool written;
  };

  Copy copies_[most_sections];
  int count_ = 0;
};

}  // namespace weft::fortran

// Descriptor owns one file descriptor and closes it.
#pragma once

#include <utility>

namespace weft::ipc {

class Descriptor {
 public:
  Descriptor() = default;
  // A negative `number`, as a failed system call gives, makes an empty descriptor.
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    reset(other.release());
    return *this;
  }
  ~Descriptor() { reset(); }

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  void reset(int number = -1);

 private:
  int number_ = -1;
};

// Takes over `number`. If a closed standard stream let it be 0, 1 or 2, it is moved, so that no printf writes to it.
Descriptor above_standard_streams(int number);

}  // namespace weft::ipc

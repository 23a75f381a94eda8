// Awaited is what a blocked call waits for. It is one word, which nothing reads unless the wait grows long.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "kernel/object/units.hpp"

namespace weft {

class Endpoint;
class Engagement;
struct Request;

class Awaited {
 public:
  // Any one of them ends the wait.
  struct Alternatives {
    std::span<const MPI_Request> handles;
  };
  struct Probe {
    const Endpoint& endpoint;
    Rank from;
    Tag tag;
  };

  Awaited(std::nullptr_t = nullptr) {}
  // The subject must outlive the wait.
  template <class Subject>
  Awaited(const Subject* subject) : word_(reinterpret_cast<std::uintptr_t>(subject) + kind_of<Subject>()) {}

  // Null if it is something else.
  template <class Subject>
  const Subject* as() const {
    return word_ % kinds == kind_of<Subject>() ? reinterpret_cast<const Subject*>(word_ - word_ % kinds) : nullptr;
  }

 private:
  // The kind lies in the bits that alignment leaves free.
  static constexpr std::uintptr_t kinds = 4;
  template <class Subject>
  static constexpr std::uintptr_t kind_of() {
    if constexpr (std::is_same_v<Subject, Request>) {
      return 0;
    } else if constexpr (std::is_same_v<Subject, Engagement>) {
      return 1;
    } else if constexpr (std::is_same_v<Subject, Alternatives>) {
      return 2;
    } else {
      static_assert(std::is_same_v<Subject, Probe>);
      return 3;
    }
  }

  std::uintptr_t word_ = 0;
};

}  // namespace weft

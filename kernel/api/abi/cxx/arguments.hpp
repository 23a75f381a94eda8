// What the generated methods are made of.
#pragma once

#include <memory>
#include <type_traits>

#include "kernel/api/abi/cxx/classes.hpp"

#pragma GCC visibility push(hidden)
namespace MPI {

// Open MPI's handler throws from within the C call. MPICH's returns, and the method then throws.
template <class Scope = Comm>
void check([[maybe_unused]] int code, [[maybe_unused]] const Scope& scope = COMM_WORLD) {
#ifdef MPICH
  if (code != MPI_SUCCESS) scope.Call_errhandler(code);
#endif
}

inline int peer_count(MPI_Comm comm) {
  int inter = 0;
  int count = 0;
  PMPI_Comm_test_inter(comm, &inter);
  (inter != 0 ? PMPI_Comm_remote_size : PMPI_Comm_size)(comm, &count);
  return count;
}

// An array of objects or of bools as C has it. Unless it is constant, it gets what the call has stored.
template <class InC, class Element>
class Converted {
 public:
  Converted(Element* given, int length) : given_(given), length_(given != nullptr && length > 0 ? length : 0) {
    for (int at = 0; at < length_; ++at) elements_[at] = value_of(given[at]);
  }
  Converted(const Converted&) = delete;
  ~Converted() {
    if constexpr (!std::is_const_v<Element>) {
      for (int at = 0; at < length_; ++at) value_of(given_[at]) = elements_[at];
    }
  }

  operator InC*() { return given_ != nullptr ? elements_.get() : nullptr; }

 private:
  static auto& value_of(Element& element) {
    if constexpr (std::is_class_v<Element>) {
      return element.handle;
    } else {
      return element;
    }
  }

  Element* given_;
  int length_;
  std::unique_ptr<InC[]> elements_ = std::make_unique<InC[]>(length_);
};

}  // namespace MPI
#pragma GCC visibility pop

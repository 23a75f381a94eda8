// Sections turns the array descriptors of one call of mpi_f08 into what mpif.h would pass. It lives until the call has
// returned, and costs nothing more than reading the descriptors unless an array has gaps.
#pragma once

#include <cstdint>

#include "kernel/api/fortran/array.hpp"

namespace weft::fortran {

// No call has more buffers that may be sections with gaps.
constexpr int most_sections = 2;

enum class Sort { none, comm, session, win, file, datatype, request };

// Each library that takes descriptors defines these, for its compiler's descriptors and its ABI's numbers.
void read_descriptor(const void* descriptor, Array& array);
std::uint32_t kernel_handle(Sort sort, int number);
int datatype_number(std::uint32_t kernel_handle);
int error_number(int kernel_code);

class SectionCopies;

class Sections {
 public:
  Sections() = default;
  Sections(const Sections&) = delete;
  Sections& operator=(const Sections&) = delete;
  ~Sections() {
    if (copies_ != nullptr) finish();
  }

  // Each gives the buffer's address.

  // For a call that wants one element, or only an address.
  static void* first(const void* descriptor);
  // For memory that MPI is lent.
  void* whole(const void* descriptor);
  // For a buffer with a count and a datatype of its own, which may be pointed at others.
  template <class Count>
  void* typed(const void* descriptor, Count*& count, int*& datatype, const int* partitions = nullptr);
  void* copied(const void* descriptor, bool written);

  // Says whether the call can be made. If not, raises the error on the object with that handle.
  bool accepted(const char* call, Sort sort, const int* scope, int* ierror) {
    if (error_ != 0) refuse(call, sort, scope, ierror);
    return error_ == 0;
  }
  // Lets copies live as long as the request that the call has given.
  void leave_to(const int* request) {
    if (copies_ != nullptr) escort(*request);
  }

 private:
  template <class Step>
  void attempt(Step step);
  void refuse(const char* call, Sort sort, const int* scope, int* ierror) const;
  void escort(int request);
  void finish();

  SectionCopies* copies_ = nullptr;
  int error_ = 0;  // the first
  int substituted_ = 0;
  int substitutes_[most_sections];  // the datatypes that the call is given instead
};

}  // namespace weft::fortran

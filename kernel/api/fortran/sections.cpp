#include "kernel/api/fortran/sections.hpp"

#include <new>

#include "kernel/api/fortran/section_copies.hpp"
#include "kernel/api/fortran/section_type.hpp"
#include "kernel/api/mpi/raise.hpp"
#include "kernel/communicator/communicator.hpp"
#include "kernel/file/file.hpp"
#include "kernel/session/session.hpp"
#include "kernel/window/window.hpp"

namespace weft::fortran {
namespace {

const ErrorScope* find_scope(Sort sort, const int* scope) {
  switch (sort) {
    case Sort::comm: return communicators.find(kernel_handle(sort, *scope));
    case Sort::session: return sessions.find(kernel_handle(sort, *scope));
    case Sort::win: return windows.find(kernel_handle(sort, *scope));
    case Sort::file: return files.find(kernel_handle(sort, *scope));
    default: return nullptr;
  }
}

}  // namespace

template <class Step>
[[gnu::always_inline]] inline void Sections::attempt(Step step) {
  if (error_ != MPI_SUCCESS) return;
  try {
    if (const Result<> outcome = step(); !outcome) error_ = outcome.error().code;
  } catch (const std::bad_alloc&) {
    error_ = fail(MPI_ERR_NO_MEM, "out of memory for an array section").code;
  }
}

void* Sections::first(const void* descriptor) {
  Array array;
  read_descriptor(descriptor, array);
  return array.base;
}

void* Sections::whole(const void* descriptor) {
  Array array;
  read_descriptor(descriptor, array);
  if (array.has_gaps()) {
    attempt([]() -> Result<> {
      return fail(MPI_ERR_BUFFER, "the memory must be contiguous, but is an array section with gaps");
    });
  }
  return array.base;
}

template <class Number>
void* Sections::typed(const void* descriptor, Number*& count, int*& datatype, const int* partitions) {
  Array array;
  read_descriptor(descriptor, array);
  if (!array.has_gaps()) [[likely]] {
    return array.base;
  }
  // The call itself reports what is wrong with these.
  Datatype* const type = datatypes.find(kernel_handle(Sort::datatype, *datatype));
  if (*count <= 0 || type == nullptr || !type->committed() || type->size() == 0) return array.base;
  attempt([&]() -> Result<> {
    const Handle made = WEFT_TRY(section_type(array, partitions != nullptr ? *partitions : 1, *count, *type));
    static constexpr Number one = 1;
    count = const_cast<Number*>(&one);
    datatype = &substitutes_[substituted_++];
    *datatype = datatype_number(static_cast<std::uint32_t>(made));
    return {};
  });
  return array.base;
}

template void* Sections::typed(const void*, int*&, int*&, const int*);
template void* Sections::typed(const void*, long*&, int*&, const int*);
template void* Sections::typed(const void*, long long*&, int*&, const int*);

void* Sections::copied(const void* descriptor, bool written) {
  Array array;
  read_descriptor(descriptor, array);
  void* address = array.base;
  if (array.has_gaps()) [[unlikely]] {
    attempt([&]() -> Result<> {
      if (copies_ == nullptr) copies_ = new SectionCopies;
      address = copies_->add(array, written);
      return {};
    });
  }
  return address;
}

void Sections::refuse(const char* call, Sort sort, const int* scope, int* ierror) const {
  const int code = raise_on(find_scope(sort, scope), call, Error{error_});
  if (ierror != nullptr) *ierror = error_number(code);
}

void Sections::escort(int request) {
  const Handle handle{kernel_handle(Sort::request, request)};
  if (handle != to_handle(MPI_REQUEST_NULL))
    weft::escort(handle, std::unique_ptr<Escort>(std::exchange(copies_, nullptr)));
}

void Sections::finish() {
  copies_->after_finish();
  delete copies_;
}

}  // namespace weft::fortran

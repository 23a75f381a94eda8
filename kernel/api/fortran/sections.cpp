#include "kernel/api/fortran/sections.hpp"

#include <forward_list>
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

struct Sections::Work {
  // What the call is given for a count and a datatype. A request or an epoch keeps the type for as long as it needs it.
  struct Substitute {
    Ref<Datatype> type;
    int number;
  };

  std::forward_list<Substitute> substitutes;
  std::unique_ptr<SectionCopies> copies;
  Result<> outcome;
};

template <class Step>
[[gnu::noinline]] void Sections::attempt(Step step) {
  if (work_ == nullptr) work_ = new Work;
  try {
    if (work_->outcome) work_->outcome = step(*work_);
  } catch (const std::bad_alloc&) {
    work_->outcome = fail(MPI_ERR_NO_MEM, "out of memory for an array section");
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
    attempt([](Work&) -> Result<> {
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
  attempt([&](Work& work) -> Result<> {
    const Ref<Datatype> made = WEFT_TRY(section_type(array, partitions != nullptr ? *partitions : 1, *count, *type));
    const Handle handle = WEFT_TRY(datatypes.publish(*made));
    work.substitutes.push_front({made, datatype_number(static_cast<std::uint32_t>(handle))});
    static constexpr Number one = 1;
    count = const_cast<Number*>(&one);
    datatype = &work.substitutes.front().number;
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
    attempt([&](Work& work) -> Result<> {
      if (!work.copies) work.copies = std::make_unique<SectionCopies>();
      address = work.copies->add(array, written);
      return {};
    });
  }
  return address;
}

bool Sections::judge(const char* call, Sort sort, const int* scope, int* ierror) {
  if (work_->outcome) return true;
  const int code = raise_on(find_scope(sort, scope), call, work_->outcome.error());
  if (ierror != nullptr) *ierror = error_number(code);
  return false;
}

void Sections::escort(int request) {
  const Handle handle{kernel_handle(Sort::request, request)};
  if (work_->copies && handle != to_handle(MPI_REQUEST_NULL)) weft::escort(handle, std::move(work_->copies));
}

void Sections::finish() {
  const std::unique_ptr<Work> work(work_);
  if (work->copies) work->copies->after_finish();
  for (const Work::Substitute& substitute : work->substitutes) datatypes.withdraw(*substitute.type);
}

}  // namespace weft::fortran

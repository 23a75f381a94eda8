#include "kernel/api/fortran/section_copies.hpp"

#include <cstring>
#include <span>
#include <type_traits>

namespace weft::fortran {
namespace {

// Calls `visit` with each run's address, its offset in the copy, and its length.
void for_each_run(const Array& array, auto run, auto visit) {
  const auto [extent, stride] = array.dimensions[0];
  const std::int64_t size = array.size();
  for (std::int64_t row = 0; row < size; row += extent * run) {
    std::byte* const first = array.base + (row > 0 ? array.displacement(row) : 0);
    for (std::int64_t index = 0; index < extent; ++index) visit(first + index * stride, row + index * run, run);
  }
}

// The commonest lengths are constants, so that their copies are single instructions.
void for_each_run(const Array& array, auto visit) {
  if (array.run == 4) return for_each_run(array, std::integral_constant<std::int64_t, 4>{}, visit);
  if (array.run == 8) return for_each_run(array, std::integral_constant<std::int64_t, 8>{}, visit);
  for_each_run(array, array.run, visit);
}

}  // namespace

void SectionCopies::Copy::fill() const {
  for_each_run(array, [to = bytes.get()](const std::byte* run, std::int64_t offset, auto length) {
    std::memcpy(to + offset, run, length);
  });
  if (written) std::memcpy(bytes.get() + array.size(), bytes.get(), array.size());
}

void* SectionCopies::add(const Array& array, bool written) {
  Copy& copy = copies_[count_];
  copy.bytes = std::make_unique_for_overwrite<std::byte[]>(array.size() * (written ? 2 : 1));
  copy.array = array;
  copy.written = written;
  copy.fill();
  ++count_;
  return copy.bytes.get();
}

void SectionCopies::before_start() {
  for (const Copy& copy : std::span(copies_, count_)) copy.fill();
}

void SectionCopies::after_finish() {
  for (const Copy& copy : std::span(copies_, count_)) {
    if (!copy.written) continue;
    const std::byte* const now = copy.bytes.get();
    const std::byte* const before = now + copy.array.size();
    for_each_run(copy.array, [=](std::byte* run, std::int64_t offset, auto length) {
      if (std::memcmp(now + offset, before + offset, length) != 0) std::memcpy(run, now + offset, length);
    });
  }
}

}  // namespace weft::fortran

// Random datatypes, each with its type map written out entry by entry as the standard defines it.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <memory>
#include <random>
#include <vector>

namespace model {

struct Entry {
  long displacement;
  long size;
  long alignment;
};

struct TypeMap {
  std::vector<Entry> entries;
  std::vector<long> lower_markers;
  std::vector<long> upper_markers;

  // Appends `count` elements of `other` in a row, from `displacement`.
  void add(const TypeMap& other, long displacement, long count = 1);
  void resize(long lower_bound, long extent);

  long size() const;
  long true_lower_bound() const;
  long true_upper_bound() const;
  long lower_bound() const;
  long extent() const;
};

// A committed datatype. Copies share the handle, and the last one frees it.
struct Type {
  std::shared_ptr<MPI_Datatype> handle;
  TypeMap map;
};

Type random_type(std::mt19937& random);

// Memory for an array of a type, with a margin on each side.
class Image {
 public:
  // Zeroed if there is no `random`.
  Image(const TypeMap& map, long count, std::mt19937* random = nullptr);

  std::byte* base() { return bytes_.data() - lowest_; }
  const std::vector<std::byte>& bytes() const { return bytes_; }
  std::vector<std::byte> packed() const;
  // A zeroed image into which the first `size` packed bytes of this one were unpacked.
  Image received(std::size_t size) const;

 private:
  std::vector<std::byte> bytes_;
  std::vector<long> indices_;  // of each packed byte in bytes_
  long lowest_;
};

}  // namespace model

// TypesInFile tells what datatypes look like in a file whose representation gives numbers other sizes than in memory.
#pragma once

#include <unordered_map>

#include "kernel/datatype/datatype.hpp"
#include "kernel/file/representation.hpp"

namespace weft {

// The same predefined items, counted and measured in both places.
struct Amount {
  Count items = 0;
  Bytes in_memory = 0;
  Bytes in_file = 0;
};

// The types that it is asked about must outlive it.
class TypesInFile {
 public:
  explicit TypesInFile(const Representation& representation) : representation_(representation) {}

  // The type as its constructors would have made it from unaligned items of the file's sizes: displacements that were
  // given in elements scale, and those in bytes do not. It may run the program's extent function.
  Result<Ref<const Datatype>> translate(const Datatype& type);

  // One element. Under external32 these two need no translation first.
  Amount measure(const Datatype& type) const;
  // The longest start of an array of `type` that has whole items, and measures at most `limit` in that `unit`.
  Amount prefix(const Datatype& type, std::int64_t limit, std::int64_t Amount::* unit) const;

 private:
  Result<Ref<Datatype>> translate_item(const Datatype& type) const;
  Result<Ref<Datatype>> translate_derived(const Datatype& type) const;

  const Representation& representation_;
  std::unordered_map<const Datatype*, Ref<Datatype>> translated_;
};

}  // namespace weft

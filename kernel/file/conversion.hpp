// Conversion is the program's data of one access as a file of another representation holds it.
#pragma once

#include <memory>

#include "kernel/datatype/buffer.hpp"
#include "kernel/file/types_in_file.hpp"

namespace weft {

// All but the destructor may run the program's functions.
class Conversion {
 public:
  // Whether the bytes change on their way in this direction.
  static bool is_needed(const Representation& representation, bool writes);

  Conversion(const Representation& representation, const void* address, Count count, Datatype& type)
      : representation_(representation), types_(representation), address_(address), count_(count), type_(&type) {}
  Conversion(const Conversion&) = delete;
  ~Conversion();

  // Gives the bytes to write, or the room to read into.
  Result<Buffer> prepare(bool writes);
  // After the plugin has moved so many bytes. Stores the whole items that were read, and gives their size in memory.
  Result<Bytes> conclude(bool writes, Bytes moved);

 private:
  Result<> call_program(const Representation::Converter& converter, Count items) const;
  void unpack_external(const Amount& amount);

  const Representation& representation_;
  TypesInFile types_;
  const void* address_;
  Count count_;
  Ref<Datatype> type_;
  bool holds_handle_ = false;  // for the program's function, should the program free the type meanwhile
  std::unique_ptr<std::byte[]> bytes_;
};

}  // namespace weft

#include "kernel/file/conversion.hpp"

#include <algorithm>
#include <climits>
#include <new>
#include <vector>

#include "kernel/datatype/external32.hpp"
#include "kernel/memory/whereabouts.hpp"

namespace weft {

using Kind = Representation::Kind;

bool Conversion::is_needed(const Representation& representation, bool writes) {
  const auto given = [](auto* function) { return function != nullptr; };
  return representation.kind == Kind::external32 ||
         std::visit(given, writes ? representation.write : representation.read);
}

Conversion::~Conversion() {
  if (holds_handle_) datatypes.withdraw(*type_);
}

Result<Buffer> Conversion::prepare(bool writes) {
  if (representation_.kind == Kind::registered) {
    WEFT_TRY(types_.translate(*type_));
    WEFT_TRY(datatypes.publish(*type_));
    holds_handle_ = true;
  }
  Bytes size = 0;
  if (!__builtin_mul_overflow(count_, types_.measure(*type_).in_file, &size)) {
    // Zeroed, since the program's function may leave gaps.
    bytes_.reset(holds_handle_ ? new (std::nothrow) std::byte[size]() : new (std::nothrow) std::byte[size]);
  }
  if (!bytes_) return fail(MPI_ERR_NO_MEM, "no memory to convert {} elements to \"{}\"", count_, representation_.name);
  if (writes && representation_.kind == Kind::external32) {
    WEFT_TRY(pack_external32(address_, count_, *type_, bytes_.get()));
  } else if (writes) {
    WEFT_TRY(call_program(representation_.write, count_ * type_->scalar_count()));
  }
  return Buffer(bytes_.get(), size);
}

Result<Bytes> Conversion::conclude(bool writes, Bytes moved) {
  const Amount amount = types_.prefix(*type_, moved, &Amount::in_file);
  if (!writes && representation_.kind == Kind::external32) {
    unpack_external(amount);
  } else if (!writes) {
    WEFT_TRY(call_program(representation_.read, amount.items));
  }
  return amount.in_memory;
}

// In steps that an int can count.
Result<> Conversion::call_program(const Representation::Converter& converter, Count items) const {
  for (Count position = 0; position < items; position += INT_MAX) {
    std::byte* const in_file = bytes_.get() + types_.prefix(*type_, position, &Amount::items).in_file;
    const auto call = [&](auto* function) {
      return function(const_cast<void*>(address_), from_handle<MPI_Datatype>(type_->handle()),
                      static_cast<int>(std::min<Count>(items - position, INT_MAX)), in_file, position,
                      representation_.state);
    };
    if (const int code = std::visit(call, converter); code != MPI_SUCCESS) {
      return fail(MPI_ERR_CONVERSION, "the conversion function of \"{}\" returned {}", representation_.name, code);
    }
  }
  return {};
}

// If the file ends inside an element, all of that is unpacked, and then the rest of it is put back as it was.
void Conversion::unpack_external(const Amount& amount) {
  const Count elements = (amount.in_memory + type_->size() - 1) / type_->size();
  const Buffer target = located(address_, elements, *type_).take();
  std::vector<std::byte> rest(target.size() - amount.in_memory);
  target.pack(amount.in_memory, rest.data(), std::ssize(rest));
  std::fill(bytes_.get() + amount.in_file, bytes_.get() + elements * type_->external_size(), std::byte{0});
  unpack_external32(bytes_.get(), const_cast<void*>(address_), elements, *type_);
  target.unpack(amount.in_memory, rest.data(), std::ssize(rest));
}

}  // namespace weft

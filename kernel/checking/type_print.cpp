#include "kernel/checking/type_print.hpp"

#include <algorithm>

#include "kernel/datatype/signature.hpp"

namespace weft {
namespace {

// From the top: a mark that no address has, a hash of how the scalars are represented, and the basic type's handle.
constexpr int mark_shift = 60;
constexpr std::uint64_t mark = 0xa;
constexpr int handle_bits = 12;
static_assert(HandleSlots::predefined_limit <= 1 << handle_bits);

// Of a sequence of scalars, however it is cut into stretches.
class Hash {
 public:
  void add(const Scalar& scalar, Bytes size) {
    const std::uint64_t kind =
        1 + (static_cast<std::uint64_t>(scalar.category) << 16 | scalar.width << 8 | scalar.numbers());
    if (kind != kind_) close_stretch();
    kind_ = kind;
    size_ += size;
  }

  std::uint64_t finish() {
    close_stretch();
    return value_;
  }

 private:
  void close_stretch() {
    for (const std::uint64_t part : {kind_, std::exchange(size_, 0)}) {
      value_ = (value_ ^ part) * 0x9e3779b97f4a7c15;
      value_ ^= value_ >> 29;
    }
  }

  std::uint64_t value_ = 0;
  std::uint64_t kind_ = 0;
  std::uint64_t size_ = 0;
};

}  // namespace

TypePrint::TypePrint(const Buffer& buffer, Bytes size) {
  const Datatype* const type = buffer.layout();
  if (type == nullptr || size == 0 || type->basic() == &named_type(MPI_PACKED)) return;
  Hash hash;
  ScalarWalk walk(*type, buffer.size() / type->size());
  for (auto stretch = walk.next(); stretch && size > 0; stretch = walk.next()) {
    if (stretch->scalar.category == Category::byte) return;
    const Bytes taken = std::min(size, stretch->count * stretch->scalar.width * stretch->scalar.numbers());
    hash.add(stretch->scalar, taken);
    size -= taken;
  }
  const bool is_named = type->basic() != nullptr && type->basic()->predefined();
  const auto handle = is_named ? static_cast<std::uint64_t>(type->basic()->handle()) : 0;
  word_ = mark << mark_shift | (hash.finish() << handle_bits) % (std::uint64_t{1} << mark_shift) | handle;
}

TypePrint TypePrint::from_word(std::uint64_t word) {
  TypePrint print;
  if (word >> mark_shift == mark) print.word_ = word;
  return print;
}

const Datatype* TypePrint::basic() const {
  const std::uint64_t handle = word_ % (1 << handle_bits);
  return handle < HandleSlots::predefined_limit ? datatypes.find(handle) : nullptr;
}

// Two names for one representation, such as MPI_LONG and MPI_LONG_LONG, differ too. A pair is the same as its halves.
bool TypePrint::matches(TypePrint other) const {
  if (!is_typed() || !other.is_typed()) return true;
  const auto is_scalar = [](const Datatype* type) { return type != nullptr && type->members().empty(); };
  if (is_scalar(basic()) && is_scalar(other.basic()) && basic() != other.basic()) return false;
  return word_ >> handle_bits == other.word_ >> handle_bits;
}

std::string TypePrint::describe(Bytes size) const {
  const Datatype* const type = basic();
  if (type == nullptr) return fmt::format("{} bytes{}", size, is_typed() ? " of mixed types" : "");
  if (size % type->size() != 0) return fmt::format("{} bytes of {}", size, type->name().get());
  return fmt::format("{} of {}", size / type->size(), type->name().get());
}

}  // namespace weft

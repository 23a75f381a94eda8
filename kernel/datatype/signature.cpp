#include "kernel/datatype/signature.hpp"

namespace weft {
namespace {

using Measurement = std::int64_t (Datatype::*)() const;

// Measures by `wanted` the prefix of an array of `type` that measures `amount` by `given`.
std::optional<std::int64_t> measure_prefix(const Datatype& array_type, std::int64_t amount, Measurement given,
                                           Measurement wanted) {
  __int128 total = 0;
  for (const Datatype* type = &array_type; amount > 0;) {
    if (type->size() == 0) return {};
    total += static_cast<__int128>(amount / (type->*given)()) * (type->*wanted)();
    amount %= (type->*given)();
    if (amount == 0) break;
    if (type->members().empty()) return {};
    for (const auto& [member, count] : type->members()) {
      type = member.get();
      if (amount < count * (type->*given)()) break;
      amount -= count * (type->*given)();
      total += static_cast<__int128>(count) * (type->*wanted)();
    }
  }
  if (total != static_cast<std::int64_t>(total)) return {};
  return static_cast<std::int64_t>(total);
}

}  // namespace

std::optional<Count> scalars_in(const Datatype& type, Bytes size) {
  return measure_prefix(type, size, &Datatype::size, &Datatype::scalar_count);
}

std::optional<Bytes> size_of_scalars(const Datatype& type, Count scalars) {
  return measure_prefix(type, scalars, &Datatype::scalar_count, &Datatype::size);
}

std::optional<ScalarWalk::Stretch> ScalarWalk::next() {
  while (!stack_.empty()) {
    Frame& frame = stack_.back();
    const Datatype& type = *frame.type;
    if (frame.elements_left == 0 || type.size() == 0) {
      stack_.pop_back();
    } else if (type.basic() != nullptr && type.basic()->members().empty()) {
      return Stretch{type.basic()->scalar(), std::exchange(frame.elements_left, 0) * type.scalar_count()};
    } else if (frame.next_member == type.members().size()) {
      frame = {&type, frame.elements_left - 1, 0};
    } else {
      const Member& member = type.members()[frame.next_member++];
      stack_.push_back({member.type.get(), member.count, 0});
    }
  }
  return {};
}

}  // namespace weft

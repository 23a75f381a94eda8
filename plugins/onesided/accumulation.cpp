#include "plugins/onesided/accumulation.hpp"

#include <algorithm>
#include <memory>
#include <optional>

namespace weft::onesided {
namespace {

using Effect = Accumulation::Effect;

std::optional<MPI_Op> operation_named(std::uint8_t code) {
  for (MPI_Op operation : {MPI_OP_NULL, MPI_SUM, MPI_MIN, MPI_MAX, MPI_PROD, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_LAND,
                           MPI_LOR, MPI_LXOR, MPI_MINLOC, MPI_MAXLOC, MPI_REPLACE, MPI_NO_OP}) {
    if (number_of(operation) == code) return operation;
  }
  return std::nullopt;
}

// Bytes count as integers, but have no sum.
bool has_bits(MPI_Datatype element) { return services.datatypes->combiner(MPI_BAND, element) != nullptr; }

Effect effect_of(MPI_Op operation, MPI_Datatype element) {
  if (operation == MPI_OP_NULL) return Effect::compare_and_swap;
  if (operation == MPI_NO_OP) return Effect::read;
  if (operation == MPI_REPLACE) return Effect::replace;
  if (operation != MPI_SUM) return Effect::combine;
  if (element == MPI_DOUBLE || element == MPI_DOUBLE_PRECISION) return Effect::add_double;
  return has_bits(element) ? Effect::add_integer : Effect::combine;
}

}  // namespace

constinit AccumulationTable accumulations{};

const Accumulation* resolve_accumulation(AccumulationName name) {
  const std::optional<MPI_Op> operation = operation_named(name.operation);
  auto* element = reinterpret_cast<MPI_Datatype>(number_of(MPI_DATATYPE_NULL) + name.element);
  const weft_type* type = services.datatypes->predefined(element);
  if (!operation || type == nullptr) {
    fail(MPI_ERR_OP, "the operation or its datatype is not predefined");
    return nullptr;
  }
  weft_combine* combine = services.datatypes->combiner(operation == MPI_OP_NULL ? MPI_REPLACE : *operation, element);
  if (combine == nullptr) return nullptr;
  weft_type_facts facts{};
  services.datatypes->describe(type, &facts);
  const bool word = facts.size <= Bytes{sizeof(std::uint64_t)} && (facts.size & (facts.size - 1)) == 0;
  auto made = std::make_unique<Accumulation>(Accumulation{combine, facts.size, name, effect_of(*operation, element),
                                                          word, has_bits(element), facts.extent != facts.size});
  const Accumulation* known = nullptr;
  auto& entry = accumulations[name.element][name.operation % operation_count];
  return entry.compare_exchange_strong(known, made.get()) ? made.release() : known;
}

void Accumulation::apply(std::byte* target, const std::byte* operand, std::byte* former, Bytes length) const {
  const bool replaces = effect == Effect::replace ||
                        (effect == Effect::compare_and_swap && std::equal(target, target + length, operand + length));
  if (former != nullptr) ipc::copy(former, target, length);
  if (replaces) {
    ipc::copy(target, operand, length);
  } else if (effect >= Effect::add_integer) {
    combine(target, operand, target, length);
  }
}

void Accumulation::apply_to_short_word(std::byte* target, const std::byte* operand, std::byte* former) const {
  if (width == sizeof(std::uint16_t)) return apply_to<std::uint16_t>(target, operand, former);
  apply_to<std::uint8_t>(target, operand, former);
}

}  // namespace weft::onesided

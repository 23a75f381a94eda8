#include <cstring>
#include <limits>

#include "kernel/datatype/blocks.hpp"
#include "kernel/datatype/serial_form.hpp"
#include "kernel/memory/whereabouts.hpp"
#include "kernel/offer/conversions.hpp"
#include "kernel/offer/tables.hpp"
#include "kernel/reduction/reduction.hpp"

namespace weft {
namespace {

void hold(const weft_type* type) noexcept {
  if (type != nullptr) intrusive_ptr_add_ref(&from_plugin(type));
}

void release(const weft_type* type) noexcept {
  if (type != nullptr) intrusive_ptr_release(&from_plugin(type));
}

const weft_type* predefined(MPI_Datatype handle) noexcept {
  const Datatype* type = datatypes.find(reinterpret_cast<std::uintptr_t>(handle));
  return type != nullptr && type->permanent() ? to_plugin(*type) : nullptr;
}

void describe(const weft_type* given, weft_type_facts* facts) noexcept {
  const Datatype& type = from_plugin(given);
  const Datatype* basic = type.basic();
  *facts = {.size = type.size(),
            .lower_bound = type.lower_bound(),
            .extent = type.extent(),
            .true_lower_bound = type.true_lower_bound(),
            .true_extent = type.true_extent(),
            .contiguous_up_to = type.contiguous(2) ? std::numeric_limits<Count>::max() : Count{type.contiguous(1)},
            .basic = basic != nullptr ? from_handle<MPI_Datatype>(basic->handle()) : MPI_DATATYPE_NULL,
            .basic_size = basic != nullptr ? basic->size() : 0};
}

weft_buffer make_buffer(const void* address, Count count, const weft_type* type) noexcept {
  return to_plugin(Buffer(address, count, from_plugin(type)));
}

void pack(const weft_buffer* from, Bytes offset, void* to, Bytes length) noexcept {
  from_plugin(*from).pack(offset, static_cast<std::byte*>(to), length);
}

void unpack(const weft_buffer* to, Bytes offset, const void* from, Bytes length) noexcept {
  from_plugin(*to).unpack(offset, static_cast<const std::byte*>(from), length);
}

void copy_between(const weft_buffer* to, Bytes to_offset, const weft_buffer* from, Bytes from_offset,
                  Bytes length) noexcept {
  copy(from_plugin(*to), to_offset, from_plugin(*from), from_offset, length);
}

int memory_kind(const void* address) noexcept { return static_cast<int>(kind_at(address)); }

Count list(const weft_type* type, Bytes offset, Bytes length, weft_block* blocks, Count capacity) noexcept {
  return list_blocks(from_plugin(type), offset, length, {blocks, static_cast<std::size_t>(capacity)});
}

Bytes write_type(const weft_type* type, void* to, Bytes capacity) noexcept {
  Bytes length = -1;
  serve([&] {
    const std::vector<std::int64_t> words = serialize(from_plugin(type));
    length = static_cast<Bytes>(std::span(words).size_bytes());
    if (length <= capacity) std::memcpy(to, words.data(), length);
    return Result<>();
  });
  return length;
}

const weft_type* read_type(const void* from, Bytes length) noexcept {
  const weft_type* type = nullptr;
  serve([&]() -> Result<> {
    // The bytes may have any alignment.
    std::vector<std::int64_t> words(length / sizeof(std::int64_t));
    std::memcpy(words.data(), from, length);
    type = to_plugin(*WEFT_TRY(deserialize(words)).detach());
    return {};
  });
  return type;
}

weft_combine* combiner(MPI_Op operation, MPI_Datatype basic) noexcept {
  CombineKernel kernel = nullptr;
  serve([&]() -> Result<> {
    const Reduction& reduction = *reductions.find(reinterpret_cast<std::uintptr_t>(operation));
    kernel = WEFT_TRY(reduction.resolve_for_window(named_type(basic))).kernel();
    return {};
  });
  return reinterpret_cast<weft_combine*>(kernel);
}

}  // namespace

const weft_datatype_services datatype_services{.size = sizeof(weft_datatype_services),
                                               .hold = hold,
                                               .release = release,
                                               .predefined = predefined,
                                               .describe = describe,
                                               .buffer = make_buffer,
                                               .pack = pack,
                                               .unpack = unpack,
                                               .copy = copy_between,
                                               .list_blocks = list,
                                               .serialize = write_type,
                                               .deserialize = read_type,
                                               .combiner = combiner,
                                               .memory_kind = memory_kind};

}  // namespace weft

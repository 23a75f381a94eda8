#include "kernel/datatype/flat_form.hpp"

#include <cstring>
#include <limits>
#include <unordered_map>

#include "kernel/datatype/parts.hpp"
#include "kernel/datatype/type_builder.hpp"
#include "schemas/flat_type.hpp"

namespace weft {
namespace {

constexpr std::size_t word_size = sizeof(std::int64_t);

class Flattener {
 public:
  FlatForm run(const Datatype& type) {
    const Piece element = TypeBuilder::shape_of(type).piece;
    append(flat::Layout{});
    for (const Layout* layout : layouts_under(element)) {
      const Parts parts(*layout);
      const std::int64_t index = append(as<Sequence>(layout) != nullptr ? list(parts) : repeat(parts));
      indices_[layout] = index;
    }
    const flat::Layout array = repeat({element, std::numeric_limits<Count>::max(), type.extent()});
    std::memcpy(form_.words.data(), &array, sizeof array);
    return std::move(form_);
  }

 private:
  // Gives its index.
  std::int64_t append(const auto& value) {
    const std::int64_t index = std::ssize(form_.words);
    form_.words.resize(index + sizeof value / word_size);
    std::memcpy(&form_.words[index], &value, sizeof value);
    return index;
  }

  Bytes measure(Bytes bytes) {
    form_.measures |= bytes;
    return bytes;
  }

  flat::Layout repeat(const Parts& parts) {
    const Piece cell = parts[0];
    const std::int64_t list = parts.repeated() ? 0 : std::ssize(form_.words);
    for (Count index = 0; list != 0 && index < parts.count(); ++index) append(measure(parts[index].offset));
    return {parts.count(), measure(cell.size),      measure(cell.offset), measure(parts.stride()),
            list,          indices_.at(cell.layout)};
  }

  flat::Layout list(const Parts& parts) {
    const std::int64_t list = std::ssize(form_.words);
    for (Count index = 0; index < parts.count(); ++index) {
      const Piece piece = parts[index];
      measure(piece.size);
      append(flat::Entry{parts.packed_start(index), measure(piece.offset), indices_.at(piece.layout)});
    }
    return {.count = parts.count(), .list = list};
  }

  FlatForm form_;
  std::unordered_map<const Layout*, std::int64_t> indices_{{nullptr, 0}};
};

}  // namespace

FlatForm flatten(const Datatype& type) { return Flattener().run(type); }

}  // namespace weft

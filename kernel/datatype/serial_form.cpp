// The words are: the lower bound, the extent and the basic type's handle; then the layouts, each after those that it
// uses, as `repeated, count, stride, piece` or `listed, count, piece...`; and last `whole, piece`. A piece is its
// offset and then the length of a run, or the complement of a layout's number.
#include "kernel/datatype/serial_form.hpp"

#include <unordered_map>

#include "kernel/datatype/parts.hpp"
#include "kernel/datatype/type_builder.hpp"

namespace weft {
namespace {

enum Entry : std::int8_t { repeated, listed, whole };

class Writer {
 public:
  std::vector<std::int64_t> write(const Datatype& type) {
    const Datatype* basic = type.basic();
    words_ = {type.lower_bound(), type.extent(), basic != nullptr ? static_cast<std::int64_t>(basic->handle()) : 0};
    const Piece piece = TypeBuilder::shape_of(type).piece;
    for (const Layout* layout : layouts_under(piece)) {
      write_parts(Parts(*layout));
      numbers_.emplace(layout, std::ssize(numbers_));
    }
    words_.push_back(whole);
    write_piece(piece);
    return std::move(words_);
  }

 private:
  void write_parts(const Parts& parts) {
    if (parts.repeated()) {
      words_.insert(words_.end(), {repeated, parts.count(), parts.stride()});
      return write_piece(parts[0]);
    }
    words_.insert(words_.end(), {listed, parts.count()});
    for (Count index = 0; index < parts.count(); ++index) write_piece(parts[index]);
  }

  void write_piece(const Piece& piece) {
    words_.insert(words_.end(), {piece.offset, piece.layout != nullptr ? ~numbers_[piece.layout] : piece.size});
  }

  std::vector<std::int64_t> words_;
  std::unordered_map<const Layout*, std::int64_t> numbers_;
};

class Reader {
 public:
  explicit Reader(const std::int64_t* words) : next_(words) {}

  Result<Ref<Datatype>> read() {
    const Bytes lower_bound = take();
    const Bytes extent = take();
    const Datatype* basic = datatypes.find(take());
    for (std::int64_t entry = take(); entry != whole; entry = take()) {
      layouts_.push_back(entry == repeated ? read_repeated() : read_listed());
    }
    const Shape shape = builder_.resize(read_piece(), lower_bound, extent);
    std::vector<Member> members;
    if (basic != nullptr) members.push_back({basic, shape.piece.size / basic->size()});
    Ref<Datatype> type = WEFT_TRY(builder_.finish(shape, std::move(members)));
    type->commit();
    return type;
  }

 private:
  std::int64_t take() { return *next_++; }

  Shape read_repeated() {
    const Count count = take();
    const Bytes stride = take();
    return builder_.repeat(read_piece(), count, stride);
  }

  Shape read_listed() {
    Joint joint;
    for (Count left = take(); left > 0; --left) builder_.append(joint, read_piece());
    return builder_.close(std::move(joint));
  }

  Shape read_piece() {
    const Bytes offset = take();
    const std::int64_t word = take();
    if (word == 0) return {};
    return builder_.shift(word < 0 ? layouts_[~word] : Shape{{0, word}, Interval{0, word}}, offset);
  }

  const std::int64_t* next_;
  TypeBuilder builder_{MPI_COMBINER_STRUCT};
  std::vector<Shape> layouts_;
};

}  // namespace

std::vector<std::int64_t> serialize(const Datatype& type) { return Writer().write(type); }

Result<Ref<Datatype>> deserialize(std::span<const std::int64_t> words) { return Reader(words.data()).read(); }

}  // namespace weft

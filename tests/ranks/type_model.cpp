#include "tests/ranks/type_model.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

namespace model {

void TypeMap::add(const TypeMap& other, long displacement, long count) {
  const long step = other.extent();
  for (long at = displacement; count > 0; --count, at += step) {
    for (const Entry& entry : other.entries) entries.push_back({at + entry.displacement, entry.size, entry.alignment});
    for (const long marker : other.lower_markers) lower_markers.push_back(at + marker);
    for (const long marker : other.upper_markers) upper_markers.push_back(at + marker);
  }
}

void TypeMap::resize(long lower_bound, long extent) {
  lower_markers = {lower_bound};
  upper_markers = {lower_bound + extent};
}

long TypeMap::size() const {
  return std::accumulate(entries.begin(), entries.end(), 0L, [](long sum, Entry entry) { return sum + entry.size; });
}

long TypeMap::true_lower_bound() const {
  return entries.empty() ? 0 : std::ranges::min(entries, {}, &Entry::displacement).displacement;
}

long TypeMap::true_upper_bound() const {
  const auto end = [](const Entry& entry) { return entry.displacement + entry.size; };
  return entries.empty() ? 0 : end(std::ranges::max(entries, {}, end));
}

long TypeMap::lower_bound() const {
  return lower_markers.empty() ? true_lower_bound() : std::ranges::min(lower_markers);
}

long TypeMap::extent() const {
  if (!upper_markers.empty()) return std::ranges::max(upper_markers) - lower_bound();
  const long alignment = entries.empty() ? 1 : std::ranges::max(entries, {}, &Entry::alignment).alignment;
  return (true_upper_bound() - lower_bound() + alignment - 1) / alignment * alignment;
}

namespace {

class Generator {
 public:
  explicit Generator(std::mt19937& random) : random_(random) {}

  // Of at most about `budget` entries.
  Type type(int depth, long budget) {
    if (depth == 0 || budget < 4) return named();
    const int count =
        static_cast<int>(std::min<long>(number(0, 3) == 0 ? number(5, 70) : mostly_positive(4), budget / 4));
    const long share = budget / (4 * std::max(count, 1));
    switch (number(0, 8)) {
      case 0: return contiguous(count, type(depth - 1, share));
      case 1:
      case 2: return vector(count, type(depth - 1, share));
      case 3:
      case 4: return indexed(count, type(depth - 1, share));
      case 5: return structure(count, depth - 1, share);
      case 6: return resized(type(depth - 1, budget));
      case 7: return subarray(type(depth - 1, budget / 64));
      default: return darray(type(depth - 1, budget / 64));
    }
  }

 private:
  int number(long least, long most) {
    return static_cast<int>(least + static_cast<long>(random_() % (most - least + 1)));
  }
  int mostly_positive(int most) { return number(0, 11) == 0 ? 0 : number(1, most); }
  bool coin() { return number(0, 1) == 0; }

  Type named() {
    const std::pair<MPI_Datatype, std::vector<Entry>> choices[] = {
        {MPI_CHAR, {{0, 1, 1}}},
        {MPI_SHORT, {{0, 2, 2}}},
        {MPI_INT, {{0, 4, 4}}},
        {MPI_DOUBLE, {{0, 8, 8}}},
        {MPI_C_DOUBLE_COMPLEX, {{0, 16, 8}}},
        {MPI_SHORT_INT, {{0, 2, 2}, {4, 4, 4}}},
        {MPI_DOUBLE_INT, {{0, 8, 8}, {8, 4, 4}}},
    };
    const auto& [handle, entries] = choices[number(0, 6)];
    return {std::make_shared<MPI_Datatype>(handle), {entries}};
  }

  static Type finish(MPI_Datatype handle, TypeMap map) {
    MPI_Type_commit(&handle);
    const auto release = [](MPI_Datatype* owned) {
      MPI_Type_free(owned);
      delete owned;
    };
    return {{new MPI_Datatype(handle), release}, std::move(map)};
  }

  Type contiguous(int count, const Type& old) {
    MPI_Type_contiguous(count, *old.handle, &made_);
    TypeMap map;
    map.add(old.map, 0, count);
    return finish(made_, map);
  }

  Type vector(int count, const Type& old) {
    const int length = coin() ? 1 : mostly_positive(old.map.entries.size() == 1 ? 12 : 4);
    const int stride = number(-2, 4) + (coin() ? length : 0);
    long step = stride * old.map.extent();
    if (coin()) {
      MPI_Type_vector(count, length, stride, *old.handle, &made_);
    } else {
      step += number(0, 3);
      MPI_Type_create_hvector_c(count, length, step, *old.handle, &made_);
    }
    TypeMap map;
    for (int block = 0; block < count; ++block) map.add(old.map, block * step, length);
    return finish(made_, map);
  }

  Type indexed(int count, const Type& old) {
    const bool equal = coin();
    const bool in_bytes = coin();
    const int pattern = number(0, 2);
    const int length = mostly_positive(4);
    const long extent = old.map.extent();
    std::vector<int> lengths;
    std::vector<int> steps;
    std::vector<MPI_Aint> offsets;
    TypeMap map;
    for (int block = 0, end = 0; block < count; ++block, end = steps.back() + lengths.back()) {
      lengths.push_back(equal ? length : mostly_positive(4));
      steps.push_back(pattern == 0 ? number(-20, 20) : end + (pattern == 1 ? number(0, 2) : 1));
      offsets.push_back(steps.back() * extent + (in_bytes && pattern == 0 ? number(0, 3) : 0));
      map.add(old.map, offsets.back(), lengths.back());
    }
    if (equal && in_bytes) MPI_Type_create_hindexed_block(count, length, offsets.data(), *old.handle, &made_);
    if (equal && !in_bytes) MPI_Type_create_indexed_block(count, length, steps.data(), *old.handle, &made_);
    if (!equal && in_bytes) MPI_Type_create_hindexed(count, lengths.data(), offsets.data(), *old.handle, &made_);
    if (!equal && !in_bytes) MPI_Type_indexed(count, lengths.data(), steps.data(), *old.handle, &made_);
    return finish(made_, map);
  }

  Type structure(int count, int depth, long budget) {
    std::vector<Type> fields;
    std::vector<MPI_Datatype> handles;
    std::vector<int> lengths;
    std::vector<MPI_Aint> offsets;
    TypeMap map;
    for (int field = 0; field < count; ++field) {
      fields.push_back(type(number(0, depth), budget));
      handles.push_back(*fields.back().handle);
      lengths.push_back(coin() ? 1 : mostly_positive(4));
      offsets.push_back(map.true_upper_bound() + (coin() ? 0 : number(-8, 24)));
      map.add(fields.back().map, offsets.back(), lengths.back());
    }
    MPI_Type_create_struct(count, lengths.data(), offsets.data(), handles.data(), &made_);
    return finish(made_, map);
  }

  Type resized(const Type& old) {
    const long lower_bound = number(-9, 9);
    const long extent = coin() ? number(-16, 32) : old.map.extent() + number(0, 16);
    MPI_Type_create_resized(*old.handle, lower_bound, extent, &made_);
    TypeMap map = old.map;
    map.resize(lower_bound, extent);
    return finish(made_, map);
  }

  std::vector<int> array_sizes() {
    std::vector<int> sizes(number(1, 3));
    for (int& size : sizes) size = number(1, 20 / std::ssize(sizes));
    return sizes;
  }

  // The elements of an array that `selects(dimension, index)` accepts in every dimension, in storage order.
  static TypeMap select(const std::vector<int>& sizes, int order, const TypeMap& old,
                        const std::function<bool(int, int)>& selects) {
    const int dimensions = static_cast<int>(sizes.size());
    const int total = std::accumulate(sizes.begin(), sizes.end(), 1, std::multiplies{});
    TypeMap map;
    for (int element = 0; element < total; ++element) {
      bool selected = true;
      for (int step = 0, rest = element; step < dimensions; ++step) {
        const int dimension = order == MPI_ORDER_C ? dimensions - 1 - step : step;
        selected = selected && selects(dimension, rest % sizes[dimension]);
        rest /= sizes[dimension];
      }
      if (selected) map.add(old, element * old.extent());
    }
    map.resize(0, total * old.extent());
    return map;
  }

  Type subarray(const Type& old) {
    const std::vector<int> sizes = array_sizes();
    const int order = coin() ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    std::vector<int> subsizes;
    std::vector<int> starts;
    for (const int size : sizes) {
      subsizes.push_back(coin() ? size : mostly_positive(size));
      starts.push_back(number(0, size - subsizes.back()));
    }
    MPI_Type_create_subarray(static_cast<int>(sizes.size()), sizes.data(), subsizes.data(), starts.data(), order,
                             *old.handle, &made_);
    return finish(made_, select(sizes, order, old.map, [&](int dimension, int index) {
                    return index >= starts[dimension] && index < starts[dimension] + subsizes[dimension];
                  }));
  }

  Type darray(const Type& old) {
    const std::vector<int> sizes = array_sizes();
    const int order = coin() ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    std::vector<int> kinds, arguments, grid, coordinates, lengths;
    int processes = 1;
    int rank = 0;
    for (const int size : sizes) {
      const int kind = std::array{MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC}[number(0, 2)];
      const int side = kind == MPI_DISTRIBUTE_NONE ? 1 : number(1, 3);
      const int extra = number(0, 2);
      kinds.push_back(kind);
      grid.push_back(side);
      coordinates.push_back(number(0, side - 1));
      lengths.push_back((kind == MPI_DISTRIBUTE_CYCLIC ? 1 : (size + side - 1) / side) + extra);
      arguments.push_back(extra == 0 ? MPI_DISTRIBUTE_DFLT_DARG : lengths.back());
      processes *= side;
      rank = rank * side + coordinates.back();
    }
    MPI_Type_create_darray(processes, rank, static_cast<int>(sizes.size()), sizes.data(), kinds.data(),
                           arguments.data(), grid.data(), order, *old.handle, &made_);
    return finish(made_, select(sizes, order, old.map, [&](int dimension, int index) {
                    return index / lengths[dimension] % grid[dimension] == coordinates[dimension];
                  }));
  }

  std::mt19937& random_;
  MPI_Datatype made_ = MPI_DATATYPE_NULL;
};

}  // namespace

Type random_type(std::mt19937& random) {
  for (;;) {
    Type type = Generator(random).type(static_cast<int>(random() % 4 + 1), 2000);
    const long span = type.map.true_upper_bound() - type.map.true_lower_bound();
    if (std::max(span, std::abs(type.map.extent())) < 20000) return type;
  }
}

Image::Image(const TypeMap& map, long count, std::mt19937* random) {
  constexpr long margin = 64;
  TypeMap array;
  array.add(map, 0, count);
  lowest_ = array.true_lower_bound() - margin;
  bytes_.resize(array.true_upper_bound() + margin - lowest_);
  if (random != nullptr) std::ranges::generate(bytes_, [&] { return static_cast<std::byte>((*random)() % 255 + 1); });
  for (const Entry& entry : array.entries) {
    for (long at = 0; at < entry.size; ++at) indices_.push_back(entry.displacement + at - lowest_);
  }
}

std::vector<std::byte> Image::packed() const {
  std::vector<std::byte> packed(indices_.size());
  std::ranges::transform(indices_, packed.begin(), [&](long index) { return bytes_[index]; });
  return packed;
}

Image Image::received(std::size_t size) const {
  Image image = *this;
  std::ranges::fill(image.bytes_, std::byte{0});
  for (std::size_t at = 0; at < size; ++at) image.bytes_[indices_[at]] = bytes_[indices_[at]];
  return image;
}

}  // namespace model

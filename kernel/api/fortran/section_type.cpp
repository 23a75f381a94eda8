#include "kernel/api/fortran/section_type.hpp"

#include <algorithm>
#include <vector>

#include "kernel/datatype/blocks.hpp"
#include "kernel/datatype/constructors.hpp"

namespace weft::fortran {
namespace {

// The members of a struct datatype, in order.
class Pieces {
 public:
  void add(Bytes displacement, Count count, const Datatype& type) {
    if (!types_.empty() && types_.back() == &type &&
        displacements_.back() + counts_.back() * type.extent() == displacement) {
      counts_.back() += count;
      return;
    }
    displacements_.push_back(displacement);
    counts_.push_back(count);
    types_.push_back(const_cast<Datatype*>(&type));
  }

  NewType join() const {
    const auto size = static_cast<Count>(types_.size());
    return type_create_struct({counts_.data(), size}, {displacements_.data(), size}, types_, true);
  }

 private:
  std::vector<Bytes> displacements_;
  std::vector<Count> counts_;
  std::vector<Datatype*> types_;
};

Result<> check_fits(const Array& array, Count count, const Datatype& type) {
  Bytes reach = 0;
  Bytes end = 0;
  const bool vast =
      __builtin_mul_overflow(count - 1, type.extent(), &reach) ||
      __builtin_add_overflow(std::max<Bytes>(reach, 0), type.true_lower_bound() + type.true_extent(), &end);
  if (!vast && std::min<Bytes>(reach, 0) + type.true_lower_bound() >= 0 && end <= array.size()) return {};
  return fail(MPI_ERR_BUFFER, "{} elements of the datatype reach outside the array section, which has {} bytes", count,
              array.size());
}

bool fills_runs_evenly(const Array& array, const Datatype& type) {
  return type.extent() > 0 && array.run % type.extent() == 0 &&
         type.true_lower_bound() + type.true_extent() <= type.extent();
}

// Whole hyperplanes, then whole rows of the next hyperplane, and so on down to a part of one run.
NewType by_dimensions(const Array& array, Count count, Datatype& type) {
  // One step along a dimension is `length` elements of `unit`, which hold `elements` of the program's.
  struct Step {
    Ref<Datatype> unit;
    Count length;
    Count elements;
  };
  const Count per_run = array.run / type.extent();
  Step steps[Array::max_rank] = {{&type, per_run, per_run}};
  const auto row = [&](int level, Count count) {
    return type_create_hvector(count, steps[level].length, array.dimensions[level].stride, *steps[level].unit, true);
  };
  int level = 0;
  for (; level + 1 < array.rank && steps[level].elements * array.dimensions[level].extent < count; ++level) {
    const Count extent = array.dimensions[level].extent;
    steps[level + 1] = {WEFT_TRY(row(level, extent)), 1, steps[level].elements * extent};
  }
  if (count % steps[level].elements == 0) return row(level, count / steps[level].elements);

  Pieces pieces;
  Ref<Datatype> rows[Array::max_rank];
  Bytes displacement = 0;
  for (; level >= 0; --level) {
    const Count whole = count / steps[level].elements;
    if (whole == 0) continue;
    rows[level] = WEFT_TRY(row(level, whole));
    pieces.add(displacement, 1, *rows[level]);
    displacement += whole * array.dimensions[level].stride;
    count %= steps[level].elements;
  }
  if (count > 0) pieces.add(displacement, count, type);
  return pieces.join();
}

// For a datatype that itself spans gaps: each of its named types is placed by itself.
class Placer {
 public:
  Placer(const Array& array, const Datatype& whole) : array_(array), whole_(whole) {}

  void place(Count count, const Datatype& type) {
    if (const Datatype* named = type.basic(); named != nullptr) {
      for (Count left = count * type.size() / named->size(); left > 0; --left) place_one(*named);
    } else if (type.size() > 0) {
      for (; count > 0; --count) {
        for (const Member& member : type.members()) place(member.count, *member.type);
      }
    }
  }

  NewType join() const { return pieces_.join(); }

 private:
  Bytes offset_of(Bytes packed) const {
    weft_block block{};
    list_blocks(whole_, packed, 1, {&block, 1});
    return block.offset;
  }

  void place_one(const Datatype& named) {
    const Bytes offset = offset_of(packed_);
    if (offset % array_.run + named.true_extent() <= array_.run) {
      pieces_.add(array_.displacement(offset), 1, named);
    } else {
      // As MPI_COMPLEX does in a section of reals.
      for (Bytes byte = 0; byte < named.size(); ++byte) {
        pieces_.add(array_.displacement(offset_of(packed_ + byte)), 1, named_type(MPI_BYTE));
      }
    }
    packed_ += named.size();
  }

  const Array& array_;
  const Datatype& whole_;
  Pieces pieces_;
  Bytes packed_ = 0;
};

NewType elements_type(const Array& array, Count count, Datatype& type) {
  WEFT_TRY(check_fits(array, count, type));
  if (fills_runs_evenly(array, type)) return by_dimensions(array, count, type);
  Placer placer(array, type);
  placer.place(count, type);
  return placer.join();
}

NewType partition_type(const Array& array, Count partitions, Count count, Datatype& type) {
  const Ref<Datatype> first = WEFT_TRY(elements_type(array, count, type));
  if (partitions <= 1) return first;
  WEFT_TRY(check_fits(array, partitions * count, type));
  const Array::Dimension& outermost = array.dimensions[array.rank - 1];
  const Bytes slice = array.size() / outermost.extent;
  const Bytes length = count * type.extent();
  if (length % slice != 0) {
    return fail(MPI_ERR_BUFFER, "a partition of this array section must have a multiple of {} bytes, not {}", slice,
                length);
  }
  return type_create_resized(*first, 0, length / slice * outermost.stride, true);
}

bool same_shape(const Array& left, const Array& right) {
  if (left.run != right.run || left.rank != right.rank) return false;
  for (int level = 0; level < left.rank; ++level) {
    if (left.dimensions[level] != right.dimensions[level]) return false;
  }
  return true;
}

// Making a type and its handle takes several times as long as sending a short message, and a program repeats a few
// shapes: the faces, edges and corners of its grids.
class RememberedTypes {
 public:
  RememberedTypes() = default;
  RememberedTypes(const RememberedTypes&) = delete;
  ~RememberedTypes() {
    for (const Known& known : known_) datatypes.withdraw(*known.made);
  }

  Result<Handle> find(const Array& array, Count partitions, Count count, Datatype& type) {
    for (Known& known : known_) {
      if (known.count == count && known.type == &type && known.partitions == partitions &&
          same_shape(known.array, array)) {
        known.last_use = ++uses_;
        return known.made->handle();
      }
    }
    return add(array, partitions, count, type);
  }

 private:
  struct Known {
    Count count;
    Count partitions;
    Ref<Datatype> type;
    Ref<Datatype> made;
    std::uint64_t last_use;
    Array array;
  };

  static constexpr std::size_t capacity = 32;

  [[gnu::noinline]] Result<Handle> add(const Array& array, Count partitions, Count count, Datatype& type) {
    const Ref<Datatype> made = WEFT_TRY(partition_type(array, partitions, count, type));
    made->commit();
    known_.reserve(capacity);
    const Handle handle = WEFT_TRY(datatypes.publish(*made));
    if (known_.size() == capacity) {
      // A request or an epoch that still needs the type keeps it.
      const auto oldest = std::ranges::min_element(known_, {}, &Known::last_use);
      datatypes.withdraw(*oldest->made);
      known_.erase(oldest);
    }
    known_.push_back({count, partitions, &type, made, ++uses_, array});
    return handle;
  }

  std::vector<Known> known_;
  std::uint64_t uses_ = 0;
};

}  // namespace

Result<Handle> section_type(const Array& array, Count partitions, Count count, Datatype& type) {
  thread_local RememberedTypes remembered;
  return remembered.find(array, partitions, count, type);
}

}  // namespace weft::fortran

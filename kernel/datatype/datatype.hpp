// Datatype describes where the bytes of one element lie, and what they mean.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <span>

#include "kernel/datatype/scalar.hpp"
#include "kernel/datatype/stencil.hpp"
#include "kernel/object/attributes.hpp"
#include "kernel/object/handle_table.hpp"
#include "kernel/object/name.hpp"
#include "kernel/object/units.hpp"

namespace weft {

class Datatype;
class Layout;
class Shuffle;
struct Derivation;
struct Recipe;

// A stretch of a type's signature: `count` elements of another type.
struct Member {
  Ref<const Datatype> type;
  Count count;
};

// Never changes once it is made, apart from being committed and specialised, its name and its attributes.
class Datatype : public Object {
 public:
  // A stencil and a shuffle take longer to make than the type, so only one that has been copied this often gets them.
  static constexpr int copies_to_specialise = 8;

  Datatype();
  ~Datatype() override;

  Bytes size() const { return size_; }
  Bytes lower_bound() const { return lower_bound_; }
  Bytes extent() const { return extent_; }
  Bytes true_lower_bound() const { return true_lower_bound_; }
  Bytes true_extent() const { return true_extent_; }
  // The strictest that any of its scalars needs.
  Bytes alignment() const { return alignment_; }
  bool committed() const { return committed_.load(std::memory_order_relaxed); }
  // Whether `count` elements are one run of bytes, in order, from the true lower bound.
  bool contiguous(Count count) const { return count <= contiguous_up_to_; }
  // The size, if the type is committed and small and any number of elements is one run from offset 0. Otherwise 0.
  Bytes plain_size() const { return plain_size_.load(std::memory_order_relaxed); }
  // Whether it uses little of each cache line that it touches, and so is slow to pack.
  bool is_sparse() const;

  // Null unless the type has one that covers the first `length` packed bytes.
  [[gnu::always_inline]] const Stencil* stencil_for(Bytes length) const {
    const Stencil* const stencil = stencil_.load(std::memory_order_acquire);
    return stencil != nullptr && stencil->covers(length) ? stencil : nullptr;
  }
  // Copy `length` bytes of the packed form of the elements at `base`, from any `offset` in it.
  void pack(const std::byte* base, Bytes offset, std::byte* to, Bytes length) const;
  void unpack(std::byte* base, Bytes offset, const std::byte* from, Bytes length) const;

  // The one named type, a scalar or a pair, that all of the data has. Null if the data is mixed, or there is none.
  const Datatype* basic() const { return basic_; }
  // Means something only if the type has no members.
  Scalar scalar() const { return scalar_; }
  // The signature in order: one member for each datatype that the constructor was given, or the halves of a pair.
  std::span<const Member> members() const;
  // How many scalars one element holds.
  Count scalar_count() const { return scalar_count_; }
  // The size of one element in external32, which is never more than size().
  Bytes external_size() const { return external_size_; }
  const Recipe& recipe() const;
  // The type whose recipe and members describe this one to the program: itself, unless it is a twin.
  const Datatype& original() const { return twin_ ? *members()[0].type : *this; }

  // The copy program is made with the type, so this only allows its use.
  void commit();
  // Whether the library owns the type: it is named, or stands for a Fortran kind.
  bool permanent() const { return permanent_; }

  Attributes& attributes() { return attributes_; }
  const Attributes& attributes() const { return attributes_; }
  Name& name() { return name_; }
  const Name& name() const { return name_; }

 private:
  friend class TypeBuilder;

  void specialise() const noexcept;
  const Shuffle* shuffle_for(Bytes end) const;
  template <Direction Way>
  void copy_with_gaps(Address base, Bytes offset, Address packed, Bytes length) const;
  template <Direction Way>
  void copy_by_layout(Address base, Bytes offset, Address packed, Bytes length) const;

  Bytes size_ = 0;
  Bytes extent_ = 0;
  Bytes true_lower_bound_ = 0;
  Count contiguous_up_to_ = 0;
  std::atomic<std::uint32_t> plain_size_ = 0;
  std::atomic<bool> committed_ = false;
  bool permanent_ = false;
  bool twin_ = false;
  bool resized_ = false;  // the bounds were set by the program, and outrank the data's in types built on this one
  std::uint8_t alignment_ = 1;
  Scalar scalar_;
  mutable std::atomic<std::uint8_t> copies_ = 0;
  mutable std::atomic<const Stencil*> stencil_ = nullptr;  // these two are owned
  mutable std::atomic<const Shuffle*> shuffle_ = nullptr;
  const Layout* layout_ = nullptr;  // null if any number of elements is contiguous
  Bytes first_byte_ = 0;            // the offset of the first byte in packed order

  Bytes lower_bound_ = 0;
  Bytes true_extent_ = 0;
  Count scalar_count_ = 0;
  Bytes external_size_ = 0;
  const Datatype* basic_ = nullptr;
  std::unique_ptr<Derivation> derivation_;
  Attributes attributes_;
  Name name_;
};

extern HandleTable<Datatype> datatypes;

// All that a shortcut needs to know of a buffer's type and memory.
struct PlainTypes {
  // No library is loaded at so low an address, so one comparison finds a type that is plain while there is no alarm.
  static constexpr Bytes largest = 32 << 10;

  // 0 while all of the program's memory is sure to be the host's, and otherwise more than `largest`.
  std::uintptr_t alarm() const { return *alarm_word.load(std::memory_order_relaxed); }

  std::atomic<const std::uintptr_t*> alarm_word;                     // see LibraryWatch
  std::array<std::uint32_t, HandleSlots::predefined_limit> sizes{};  // the plain_size() of each predefined handle
};

extern constinit PlainTypes plain_types;

// Binds the standard's handles. Idempotent and thread-safe.
void predefine_datatypes();

// The type behind a predefined handle, such as MPI_INT, once they are bound.
inline Datatype& named_type(MPI_Datatype handle) { return *datatypes.find(reinterpret_cast<std::uintptr_t>(handle)); }

}  // namespace weft

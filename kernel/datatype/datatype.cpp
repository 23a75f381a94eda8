#include "kernel/datatype/datatype.hpp"

#include <new>
#include <tuple>

#include "ipc/copy.hpp"
#include "ipc/slot.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/datatype/derivation.hpp"
#include "kernel/datatype/shuffle.hpp"

namespace weft {
namespace {

constexpr std::uintptr_t no_alarm = 0;
// What fits in a frame's own line goes by words: a vector would reach into the next, and wait for recent stores.
constexpr Bytes longest_unshuffled = 40;

}  // namespace

constinit HandleTable<Datatype> datatypes;
constinit PlainTypes plain_types{&no_alarm};

Datatype::Datatype() = default;

// Releasing a member may destroy it, and so on down a chain of any length. The outermost destructor does all of that
// in a loop, and those that it causes only add to its list.
Datatype::~Datatype() {
  thread_local std::unique_ptr<Derivation>* doomed = nullptr;
  delete stencil_.load(std::memory_order_relaxed);
  delete shuffle_.load(std::memory_order_relaxed);
  if (derivation_ == nullptr) return;
  if (doomed != nullptr) {
    derivation_->next_to_destroy = std::move(*doomed);
    *doomed = std::move(derivation_);
    return;
  }
  doomed = &derivation_;
  while (const std::unique_ptr<Derivation> first = std::move(derivation_)) {
    derivation_ = std::move(first->next_to_destroy);
  }
  doomed = nullptr;
}

// The checking mode needs every buffer to keep its type.
void Datatype::commit() {
  if (layout_ == nullptr && true_lower_bound_ == 0 && size_ <= PlainTypes::largest && !settings().check) {
    plain_size_.store(size_, std::memory_order_relaxed);
  }
  committed_.store(true, std::memory_order_relaxed);
}

bool Datatype::is_sparse() const {
  constexpr Bytes share_of_line = 4;
  return layout_ != nullptr && layout_->grain() <= ipc::cache_line / share_of_line &&
         std::abs(extent_) / share_of_line >= size_;
}

// Two threads may do this at once.
[[gnu::noinline]] void Datatype::specialise() const noexcept {
  const auto adopt = [](auto& place, auto made) {
    if (decltype(place.load()) none = nullptr; place.compare_exchange_strong(none, made.get()))
      std::ignore = made.release();
  };
  try {
    adopt(shuffle_, Shuffle::of(*this, *layout_));
    adopt(stencil_, Stencil::of(*this, shuffle_ != nullptr ? longest_unshuffled : INT32_MAX));
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the layout copies it all the same
  }
}

template <Direction Way>
[[gnu::noinline]] void Datatype::copy_by_layout(Address base, Bytes offset, Address packed, Bytes length) const {
  const Places memory{base + first_byte_, extent_};
  if (const int copies = copies_.load(std::memory_order_relaxed); copies <= copies_to_specialise) [[unlikely]] {
    copies_.store(copies + 1, std::memory_order_relaxed);
    if (copies == copies_to_specialise) specialise();
  }
  if (const Shuffle* shuffle = shuffle_for(offset + length); shuffle != nullptr && offset > 0) {
    const Bytes rest = std::min(shuffle->rest_of_cell(offset), length);
    layout_->copy(Way, memory, offset, packed, rest);
    if (rest < length) shuffle->copy<Way>(base, offset + rest, packed + rest, length - rest);
  } else if (Way == Direction::unpack && length > Layout::fetched_by_reader) {
    layout_->unpack_fetching(memory, offset, packed, length);
  } else {
    layout_->copy(Way, memory, offset, packed, length);
  }
}

inline const Shuffle* Datatype::shuffle_for(Bytes end) const {
  const Shuffle* const shuffle = shuffle_.load(std::memory_order_acquire);
  return shuffle != nullptr && end <= shuffle->reach() ? shuffle : nullptr;
}

template <Direction Way>
[[gnu::always_inline]] inline void Datatype::copy_with_gaps(Address base, Bytes offset, Address packed,
                                                            Bytes length) const {
  const Shuffle* const shuffle = offset == 0 ? shuffle_for(length) : nullptr;
  shuffle != nullptr ? shuffle->copy<Way>(base, 0, packed, length) : copy_by_layout<Way>(base, offset, packed, length);
}

void Datatype::pack(const std::byte* base, Bytes offset, std::byte* to, Bytes length) const {
  if (layout_ == nullptr) return ipc::copy(to, pointer_to(address_of(base) + first_byte_ + offset), length);
  copy_with_gaps<Direction::pack>(address_of(base), offset, address_of(to), length);
}

void Datatype::unpack(std::byte* base, Bytes offset, const std::byte* from, Bytes length) const {
  if (layout_ == nullptr) return ipc::copy(pointer_to(address_of(base) + first_byte_ + offset), from, length);
  copy_with_gaps<Direction::unpack>(address_of(base), offset, address_of(from), length);
}

std::span<const Member> Datatype::members() const {
  return derivation_ != nullptr ? derivation_->members : std::span<const Member>();
}

const Recipe& Datatype::recipe() const {
  static const Recipe& named = *new Recipe;
  return derivation_ != nullptr ? derivation_->recipe : named;
}

}  // namespace weft

#include "kernel/datatype/datatype.hpp"

#include "ipc/copy.hpp"
#include "ipc/slot.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/datatype/derivation.hpp"

namespace weft {
namespace {

constexpr std::uintptr_t no_alarm = 0;
// The reader of a ring has asked for this much of a payload already.
constexpr Bytes fetched_by_reader = 1 << 10;

}  // namespace

constinit HandleTable<Datatype> datatypes;
constinit PlainTypes plain_types{&no_alarm};

Datatype::Datatype() = default;

// Releasing a member may destroy it, and so on down a chain of any length. The outermost destructor does all of that
// in a loop, and those that it causes only add to its list.
Datatype::~Datatype() {
  thread_local std::unique_ptr<Derivation>* doomed = nullptr;
  delete stencil_.load(std::memory_order_relaxed);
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
  if (layout_ != nullptr && !committed()) {
    // Two threads may commit it at once.
    const Stencil* none = nullptr;
    const Stencil* const made = Stencil::of(*this).release();
    if (!stencil_.compare_exchange_strong(none, made)) delete made;
  }
  committed_.store(true, std::memory_order_relaxed);
}

bool Datatype::is_sparse() const {
  constexpr Bytes share_of_line = 4;
  return layout_ != nullptr && layout_->grain() <= ipc::cache_line / share_of_line &&
         std::abs(extent_) / share_of_line >= size_;
}

void Datatype::pack(const std::byte* base, Bytes offset, std::byte* to, Bytes length) const {
  const Address first = address_of(base) + first_byte_;
  if (layout_ == nullptr) {
    ipc::copy(to, pointer_to(first + offset), length);
  } else {
    layout_->copy(Direction::pack, {first, extent_}, offset, address_of(to), length);
  }
}

void Datatype::unpack(std::byte* base, Bytes offset, const std::byte* from, Bytes length) const {
  const Address first = address_of(base) + first_byte_;
  if (layout_ == nullptr) {
    ipc::copy(pointer_to(first + offset), from, length);
  } else if (length > fetched_by_reader) {
    layout_->unpack_fetching({first, extent_}, offset, address_of(from), length);
  } else {
    layout_->copy(Direction::unpack, {first, extent_}, offset, address_of(from), length);
  }
}

std::span<const Member> Datatype::members() const {
  return derivation_ != nullptr ? derivation_->members : std::span<const Member>();
}

const Recipe& Datatype::recipe() const {
  static const Recipe& named = *new Recipe;
  return derivation_ != nullptr ? derivation_->recipe : named;
}

}  // namespace weft

#include "plugins/collective/node/loan.hpp"

namespace weft::node {

constinit const weft_sharing_services* sharing = nullptr;
constinit const weft_heap_services* heap = nullptr;

Loan Loan::of(const Region& region) {
  if (region.length == 0) return {};
  return {region.length, reinterpret_cast<std::uint64_t>(region.address()),
          heap->locate(region.address(), region.length)};
}

bool Loan::copy_to(const Region& to, weft_peer lender) const {
  if (to.length == 0) return true;
  if (const void* const mapped = is_mapped() ? heap->reach(&place) : nullptr) {
    to.unpack(static_cast<const std::byte*>(mapped));
    return true;
  }
  return to.plain() && sharing->read(lender, to.address(), address, to.length) == 0;
}

}  // namespace weft::node

#include "plugins/transport/ofi/domain.hpp"

#include <rdma/fi_atomic.h>
#include <rdma/fi_endpoint.h>

namespace weft::ofi {

Domain::Domain(fi_info& info)
    : info_(info),
      fabric_(
          make<fid_fabric>("open its fabric", [&](auto** made) { return fi_fabric(info.fabric_attr, made, nullptr); })),
      domain_(make<fid_domain>(std::string("open the domain ") + info.domain_attr->name,
                               [&](auto** made) { return fi_domain(fabric(), &info, made, nullptr); })) {}

weft_remote_reach Domain::reach() const {
  if ((info_.caps & FI_RMA) == 0) return WEFT_NO_REMOTE_MEMORY;
  // A provider may grant the capability, and yet lack the operations.
  bool atomics = (info_.caps & FI_ATOMIC) != 0;
  for (const fi_datatype type : {FI_UINT32, FI_UINT64}) {
    for (const fi_op operation : {FI_SUM, FI_ATOMIC_WRITE, FI_CSWAP}) {
      fi_atomic_attr attributes{};
      const std::uint64_t form = operation == FI_CSWAP ? FI_COMPARE_ATOMIC : FI_FETCH_ATOMIC;
      atomics = atomics && fi_query_atomic(get(), type, operation, &attributes, form) == 0;
    }
  }
  return atomics ? WEFT_ATOMICS_TOO : WEFT_READS_AND_WRITES;
}

std::uint64_t Domain::next_key() {
  const std::size_t size = info_.domain_attr->mr_key_size;
  ++keys_;
  return size > 0 && size < sizeof keys_ ? keys_ % (std::uint64_t{1} << 8 * size) : keys_;
}

Owned<fid_mr> Domain::enrol(const void* base, std::size_t size, std::uint64_t access, std::uint64_t key,
                            fid_ep* endpoint) const {
  fid_mr* made = nullptr;
  if (fi_mr_reg(get(), base, size, access, 0, key, 0, &made, nullptr) != 0) return {};
  Owned<fid_mr> registration(made);
  if (has_mode(FI_MR_ENDPOINT) && (fi_mr_bind(made, &endpoint->fid, 0) != 0 || fi_mr_enable(made) != 0)) return {};
  return registration;
}

}  // namespace weft::ofi

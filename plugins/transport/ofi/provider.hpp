// The choice of a libfabric provider and of its card.
#pragma once

#include <rdma/fabric.h>

#include <memory>
#include <string>

#include "schemas/transport.h"

namespace weft::ofi {

struct FreeInfo {
  void operator()(fi_info* info) const { fi_freeinfo(info); }
};
using Info = std::unique_ptr<fi_info, FreeInfo>;

// Throws "libfabric cannot ATTEMPT: ERROR" for a negative answer.
void require(long answer, const std::string& attempt);

// Whether each message costs a system call.
bool uses_sockets(const fi_info& info);

// One entry, with as much of remote memory as its provider has. Throws std::runtime_error.
Info choose_provider(const weft_host& host, const weft_transport_setup& setup);

}  // namespace weft::ofi

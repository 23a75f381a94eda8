// The two placements of a transport, and what they share.
#pragma once

#include "kernel/host/transport.hpp"

namespace weft {

// Their failures give the reason alone.
Result<std::unique_ptr<Transport>> open_in_process(const std::shared_ptr<const Plugin>& plugin,
                                                   const weft_transport_setup& setup);
Result<std::unique_ptr<Transport>> open_in_sidecar(const Plugin& plugin, const weft_transport_setup& setup);

inline weft_peer to_peer(ProcessName name) {
  return {static_cast<std::uint64_t>(name.job), static_cast<std::int64_t>(name.rank)};
}
inline ProcessName to_name(weft_peer peer) { return {static_cast<JobId>(peer.job), static_cast<Rank>(peer.rank)}; }

}  // namespace weft

// How types, buffers and failures cross between the kernel and a plugin.
#pragma once

#include <new>
#include <stdexcept>

#include "kernel/datatype/buffer.hpp"
#include "schemas/datatypes.h"

namespace weft {

static_assert(static_cast<int>(MemoryKind::host) == WEFT_HOST_MEMORY);

inline const weft_type* to_plugin(const Datatype& type) { return reinterpret_cast<const weft_type*>(&type); }
inline const Datatype& from_plugin(const weft_type* type) { return *reinterpret_cast<const Datatype*>(type); }

inline weft_buffer to_plugin(const Buffer& buffer) {
  return {buffer.address(), buffer.size(), buffer.layout() != nullptr ? to_plugin(*buffer.layout()) : nullptr,
          static_cast<std::int32_t>(buffer.kind())};
}

inline Buffer from_plugin(const weft_buffer& buffer) {
  const auto kind = static_cast<MemoryKind>(buffer.memory);
  if (buffer.layout == nullptr) return {buffer.address, buffer.size, kind};
  const Datatype& type = from_plugin(buffer.layout);
  return {buffer.address, buffer.size / type.size(), type, kind};
}

// What a plugin's call has answered. It has given the text to the `fail` service.
inline Result<> plugin_outcome(int error_class) { return Error{error_class}; }

// Runs the body of a service, from which no exception may unwind through the plugin, and gives its error class.
template <class Body>
int serve(Body body) noexcept {
  try {
    return Result<>(body()).error().code;
  } catch (const std::bad_alloc&) {
    return fail(MPI_ERR_NO_MEM, "out of memory").code;
  } catch (const std::length_error&) {
    return fail(MPI_ERR_NO_MEM, "out of memory").code;
  }
}

}  // namespace weft

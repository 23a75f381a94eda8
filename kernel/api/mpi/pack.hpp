// The entry points for packing. The native packed form is the data's bytes in the order of the type map, and no more.
#pragma once

#include <string_view>

#include "kernel/api/mpi/check.hpp"

namespace weft {

class Communicator;

namespace mpi {

Result<> pack(const Buffer& data, void* packed, Bytes room, Bytes& position, const Communicator& comm);
Result<> unpack(const void* packed, Bytes room, Bytes& position, const Buffer& data, const Communicator& comm);
Result<Bytes> pack_size(Count count, const Datatype& type, const Communicator& comm);

Result<> pack_external(std::string_view representation, const RawBuffer& data, void* packed, Bytes room,
                       Bytes& position);
Result<> unpack_external(std::string_view representation, const void* packed, Bytes room, Bytes& position,
                         const RawBuffer& data);
Result<Bytes> pack_external_size(std::string_view representation, Count count, const Datatype& type);

}  // namespace mpi
}  // namespace weft

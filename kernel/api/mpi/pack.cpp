#include "kernel/api/mpi/pack.hpp"

#include "kernel/datatype/external32.hpp"
#include "kernel/memory/whereabouts.hpp"

namespace weft::mpi {
namespace {

// Where the next `size` bytes of a packed buffer lie, if it has them.
Result<Buffer> next_bytes(const void* packed, Bytes room, Bytes position, Bytes size) {
  if (position < 0 || position > room) {
    return fail(MPI_ERR_ARG, "position is {}, which is outside the packed buffer of {} bytes", position, room);
  }
  if (size > room - position) {
    return fail(MPI_ERR_TRUNCATE, "the data takes {} bytes, but the packed buffer has {} after position {}", size,
                room - position, position);
  }
  if (packed == nullptr && size > 0) return fail(MPI_ERR_ARG, "the packed buffer is a null pointer");
  return located(static_cast<const std::byte*>(packed) + position, size);
}

Result<Bytes> total(Count count, Bytes each) {
  Bytes size = 0;
  if (__builtin_mul_overflow(count, each, &size)) {
    return fail(MPI_ERR_COUNT, "{} elements of {} bytes overflow a 64-bit size", count, each);
  }
  return size;
}

Result<const Datatype*> checked_type(const RawBuffer& data) {
  WEFT_TRY(data.check());
  // Empty data may come without a type.
  if (data.type == MPI_DATATYPE_NULL) return &named_type(MPI_BYTE);
  return WEFT_TRY(check::committed(data.type, data.names.type));
}

}  // namespace

Result<> pack(const Buffer& data, void* packed, Bytes room, Bytes& position, const Communicator& /*comm*/) {
  copy(WEFT_TRY(next_bytes(packed, room, position, data.size())), data, data.size());
  position += data.size();
  return {};
}

Result<> unpack(const void* packed, Bytes room, Bytes& position, const Buffer& data, const Communicator& /*comm*/) {
  copy(data, WEFT_TRY(next_bytes(packed, room, position, data.size())), data.size());
  position += data.size();
  return {};
}

Result<Bytes> pack_size(Count count, const Datatype& type, const Communicator& /*comm*/) {
  return total(count, type.size());
}

Result<> pack_external(std::string_view representation, const RawBuffer& data, void* packed, Bytes room,
                       Bytes& position) {
  const Datatype& type = *WEFT_TRY(checked_type(data));
  const Bytes size = WEFT_TRY(pack_external_size(representation, data.count, type));
  const Buffer to = WEFT_TRY(next_bytes(packed, room, position, size));
  std::vector<std::byte> staged(to.on_device() ? size : 0);
  WEFT_TRY(pack_external32(data.address, data.count, type, to.on_device() ? staged.data() : to.address()));
  if (to.on_device()) to.unpack(0, staged.data(), size);
  position += size;
  return {};
}

Result<> unpack_external(std::string_view representation, const void* packed, Bytes room, Bytes& position,
                         const RawBuffer& data) {
  const Datatype& type = *WEFT_TRY(checked_type(data));
  const Bytes size = WEFT_TRY(pack_external_size(representation, data.count, type));
  const Buffer from = WEFT_TRY(next_bytes(packed, room, position, size));
  std::vector<std::byte> staged(from.on_device() ? size : 0);
  if (from.on_device()) from.pack(0, staged.data(), size);
  unpack_external32(from.on_device() ? staged.data() : from.address(), const_cast<void*>(data.address), data.count,
                    type);
  position += size;
  return {};
}

Result<Bytes> pack_external_size(std::string_view representation, Count count, const Datatype& type) {
  if (representation != "external32") {
    return fail(MPI_ERR_UNSUPPORTED_DATAREP, "datarep is \"{}\", but must be \"external32\"", representation);
  }
  return total(count, type.external_size());
}

}  // namespace weft::mpi

#include "kernel/api/mpi/buffer.hpp"

#include "kernel/messaging/buffered_send.hpp"

namespace weft::mpi {
namespace {

Result<> attach(AttachedBuffer& place, void* address, Count size) {
  if (place) return fail(MPI_ERR_BUFFER, "a buffer is attached already; detach it first");
  if (address == nullptr && size > 0) return fail(MPI_ERR_BUFFER, "buffer is a null pointer");
  place = make<SendBuffer>(address, address == MPI_BUFFER_AUTOMATIC ? 0 : size);
  return {};
}

// With none attached it gives none, as libraries that swap in a buffer of their own expect.
Result<> detach(AttachedBuffer& place, void*& address, Count& size) {
  WEFT_TRY(flush(place));
  address = place ? place->address() : nullptr;
  size = place ? place->size() : 0;
  place.reset();
  return {};
}

}  // namespace

Result<> buffer_attach(void* address, Count size) { return attach(process_buffer(), address, size); }
Result<> buffer_detach(void*& address, Count& size) { return detach(process_buffer(), address, size); }
Result<> buffer_flush() { return flush(process_buffer()); }
Result<Handle> buffer_iflush() { return start_flush(process_buffer()); }

Result<> comm_attach_buffer(Communicator& comm, void* address, Count size) {
  return attach(comm.attached_buffer, address, size);
}
Result<> comm_detach_buffer(Communicator& comm, void*& address, Count& size) {
  return detach(comm.attached_buffer, address, size);
}
Result<> comm_flush_buffer(Communicator& comm) { return flush(comm.attached_buffer); }
Result<Handle> comm_iflush_buffer(Communicator& comm) { return start_flush(comm.attached_buffer); }

Result<> session_attach_buffer(Session& session, void* address, Count size) {
  return attach(session.attached_buffer, address, size);
}
Result<> session_detach_buffer(Session& session, void*& address, Count& size) {
  return detach(session.attached_buffer, address, size);
}
Result<> session_flush_buffer(Session& session) { return flush(session.attached_buffer); }
Result<Handle> session_iflush_buffer(Session& session) { return start_flush(session.attached_buffer); }

}  // namespace weft::mpi

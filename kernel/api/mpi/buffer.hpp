// The buffers that buffered sends use.
#pragma once

#include "kernel/communicator/communicator.hpp"
#include "kernel/session/session.hpp"

namespace weft::mpi {

Result<> buffer_attach(void* address, Count size);
Result<> buffer_detach(void*& address, Count& size);
Result<> buffer_flush();
Result<Handle> buffer_iflush();

Result<> comm_attach_buffer(Communicator& comm, void* address, Count size);
Result<> comm_detach_buffer(Communicator& comm, void*& address, Count& size);
Result<> comm_flush_buffer(Communicator& comm);
Result<Handle> comm_iflush_buffer(Communicator& comm);

Result<> session_attach_buffer(Session& session, void* address, Count size);
Result<> session_detach_buffer(Session& session, void*& address, Count& size);
Result<> session_flush_buffer(Session& session);
Result<Handle> session_iflush_buffer(Session& session);

}  // namespace weft::mpi

// Sends, receives and probes.
#pragma once

#include "kernel/communicator/communicator.hpp"
#include "kernel/datatype/buffer.hpp"
#include "kernel/request/status.hpp"

namespace weft::mpi {

// A ready send is a standard one.
Result<> send(const Buffer& from, Rank to, Tag tag, Communicator& comm);
Result<> ssend(const Buffer& from, Rank to, Tag tag, Communicator& comm);
Result<> bsend(const Buffer& from, Rank to, Tag tag, Communicator& comm);
Result<Handle> isend(const Buffer& from, Rank to, Tag tag, Communicator& comm);
Result<Handle> issend(const Buffer& from, Rank to, Tag tag, Communicator& comm);
Result<Handle> ibsend(const Buffer& from, Rank to, Tag tag, Communicator& comm);
Result<Handle> send_init(const Buffer& from, Rank to, Tag tag, Communicator& comm);
Result<Handle> ssend_init(const Buffer& from, Rank to, Tag tag, Communicator& comm);
Result<Handle> bsend_init(const Buffer& from, Rank to, Tag tag, Communicator& comm);

Result<> recv(const Buffer& into, Rank from, Tag tag, Communicator& comm, Status* status);
Result<Handle> irecv(const Buffer& into, Rank from, Tag tag, Communicator& comm);
Result<Handle> recv_init(const Buffer& into, Rank from, Tag tag, Communicator& comm);

Result<> sendrecv(const Buffer& out, Rank to, Tag out_tag, const Buffer& in, Rank from, Tag in_tag, Communicator& comm,
                  Status* status);
Result<> sendrecv_replace(const Buffer& both, Rank to, Tag out_tag, Rank from, Tag in_tag, Communicator& comm,
                          Status* status);
Result<Handle> isendrecv(const Buffer& out, Rank to, Tag out_tag, const Buffer& in, Rank from, Tag in_tag,
                         Communicator& comm);
Result<Handle> isendrecv_replace(const Buffer& both, Rank to, Tag out_tag, Rank from, Tag in_tag, Communicator& comm);

Result<> probe(Rank from, Tag tag, Communicator& comm, Status* status);
Result<> iprobe(Rank from, Tag tag, Communicator& comm, int& flag, Status* status);
Result<> mprobe(Rank from, Tag tag, Communicator& comm, MPI_Message& message, Status* status);
Result<> improbe(Rank from, Tag tag, Communicator& comm, int& flag, MPI_Message& message, Status* status);
Result<> mrecv(const Buffer& into, MPI_Message& message, Status* status);
Result<Handle> imrecv(const Buffer& into, MPI_Message& message);

}  // namespace weft::mpi

#include "kernel/api/mpi/point_to_point.hpp"

#include "kernel/messaging/buffered_send.hpp"
#include "kernel/messaging/exchange.hpp"
#include "kernel/messaging/point_to_point.hpp"
#include "kernel/messaging/probing.hpp"
#include "kernel/request/persistent.hpp"

namespace weft::mpi {
namespace {

Handle handle_of(const Request* send) { return send == nullptr ? RequestPool::finished_send : send->handle; }

MPI_Message message_of(const Request* taken) {
  return taken == nullptr ? MPI_MESSAGE_NO_PROC : from_handle<MPI_Message>(taken->handle);
}

Result<Request*> receive_message(const Buffer& into, MPI_Message& message) {
  Request* taken = RequestPool::find(reinterpret_cast<std::uintptr_t>(message));
  if (message == MPI_MESSAGE_NO_PROC) {
    taken = &receive_nothing();
  } else if (taken != nullptr && taken->flags.kind == Request::Kind::message) {
    receive_taken(*taken, into);
  } else {
    return fail(
        MPI_ERR_REQUEST, "message is {}",
        message == MPI_MESSAGE_NULL ? "MPI_MESSAGE_NULL" : "not one that a matched probe gave, or has been received");
  }
  message = MPI_MESSAGE_NULL;
  return taken;
}

}  // namespace

Result<> send(const Buffer& from, Rank to, Tag tag, Communicator& comm) { return weft::send(comm, from, to, tag); }

Result<> ssend(const Buffer& from, Rank to, Tag tag, Communicator& comm) {
  return weft::send(comm, from, to, tag, SendMode::synchronous);
}

Result<> bsend(const Buffer& from, Rank to, Tag tag, Communicator& comm) { return send_buffered(comm, from, to, tag); }

Result<Handle> isend(const Buffer& from, Rank to, Tag tag, Communicator& comm) {
  return handle_of(post_send(comm, from, to, tag, SendMode::standard, Blocking::no));
}

Result<Handle> issend(const Buffer& from, Rank to, Tag tag, Communicator& comm) {
  return handle_of(post_send(comm, from, to, tag, SendMode::synchronous));
}

Result<Handle> ibsend(const Buffer& from, Rank to, Tag tag, Communicator& comm) {
  WEFT_TRY(send_buffered(comm, from, to, tag));
  return RequestPool::finished_send;
}

Result<Handle> send_init(const Buffer& from, Rank to, Tag tag, Communicator& comm) {
  return prepare_send(comm, from, to, tag, SendMode::standard);
}

Result<Handle> ssend_init(const Buffer& from, Rank to, Tag tag, Communicator& comm) {
  return prepare_send(comm, from, to, tag, SendMode::synchronous);
}

Result<Handle> bsend_init(const Buffer& from, Rank to, Tag tag, Communicator& comm) {
  return prepare_send(comm, from, to, tag, SendMode::buffered);
}

Result<> recv(const Buffer& into, Rank from, Tag tag, Communicator& comm, Status* status) {
  return receive(comm, into, from, tag, status);
}

Result<Handle> irecv(const Buffer& into, Rank from, Tag tag, Communicator& comm) {
  return post_receive(comm, into, from, tag).handle;
}

Result<Handle> recv_init(const Buffer& into, Rank from, Tag tag, Communicator& comm) {
  return prepare_receive(comm, into, from, tag);
}

Result<> sendrecv(const Buffer& out, Rank to, Tag out_tag, const Buffer& in, Rank from, Tag in_tag, Communicator& comm,
                  Status* status) {
  // The send goes first, so that the receive is posted while it travels. Neither takes in a message.
  const bool to_self = to == comm.rank() && !comm.inter();
  Request* sending = post_send(comm, out, to, out_tag, SendMode::standard, to_self ? Blocking::no : Blocking::yes);
  const Result<> received = receive(comm, in, from, in_tag, status);
  if (sending != nullptr) WEFT_TRY(conclude(*sending, nullptr));
  return received;
}

Result<> sendrecv_replace(const Buffer& both, Rank to, Tag out_tag, Rank from, Tag in_tag, Communicator& comm,
                          Status* status) {
  if (send_if_short(comm, both, to, out_tag)) return receive(comm, both, from, in_tag, status);
  return conclude(RequestPool::at(WEFT_TRY(isendrecv_replace(both, to, out_tag, from, in_tag, comm))), status);
}

Result<Handle> isendrecv(const Buffer& out, Rank to, Tag out_tag, const Buffer& in, Rank from, Tag in_tag,
                         Communicator& comm) {
  return launch(comm, std::make_unique<Exchange>(comm, Leg{out, to, out_tag}, Leg{in, from, in_tag}, false));
}

Result<Handle> isendrecv_replace(const Buffer& both, Rank to, Tag out_tag, Rank from, Tag in_tag, Communicator& comm) {
  return launch(comm, std::make_unique<Exchange>(comm, Leg{both, to, out_tag}, Leg{both, from, in_tag}, true));
}

Result<> probe(Rank from, Tag tag, Communicator& comm, Status* status) { return weft::probe(comm, from, tag, status); }

Result<> iprobe(Rank from, Tag tag, Communicator& comm, int& flag, Status* status) {
  flag = 0;
  flag = WEFT_TRY(try_probe(comm, from, tag, status));
  return {};
}

Result<> mprobe(Rank from, Tag tag, Communicator& comm, MPI_Message& message, Status* status) {
  Request* taken = nullptr;
  WEFT_TRY(weft::probe(comm, from, tag, status, &taken));
  message = message_of(taken);
  return {};
}

Result<> improbe(Rank from, Tag tag, Communicator& comm, int& flag, MPI_Message& message, Status* status) {
  Request* taken = nullptr;
  flag = 0;
  flag = WEFT_TRY(try_probe(comm, from, tag, status, &taken));
  message = flag != 0 ? message_of(taken) : MPI_MESSAGE_NULL;
  return {};
}

Result<> mrecv(const Buffer& into, MPI_Message& message, Status* status) {
  return conclude(*WEFT_TRY(receive_message(into, message)), status);
}

Result<Handle> imrecv(const Buffer& into, MPI_Message& message) {
  return WEFT_TRY(receive_message(into, message))->handle;
}

}  // namespace weft::mpi

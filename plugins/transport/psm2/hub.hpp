// Hub is the one PSM2 endpoint that a process can have, shared by the desks and lanes of all its transports. A tag
// names the mailbox that a message is for.
//
// PSM2 cannot take back a transfer that has begun, and aborts if the other side dies within a rendezvous. So it gets
// only eager messages, from and to the hub's own buffers.
#pragma once

#include <psm2.h>
#include <psm2_mq.h>

#include <list>
#include <map>
#include <mutex>

#include "plugins/transport/fabric/endpoint.hpp"

namespace weft::psm2 {

struct Letter {
  std::unique_ptr<std::byte[]> bytes;
  std::size_t size = 0;
  bool is_receive = false;
  std::list<Letter>::iterator position;  // while PSM2 has it
};

// Any thread may use it. It is never closed: PSM2 cannot start twice, and closing waits for peers that may be dead.
class Hub {
 public:
  // These two throw std::runtime_error.
  explicit Hub(const weft_transport_setup& setup);
  psm2_epaddr_t connect(psm2_epid_t peer);

  psm2_epid_t id() const { return id_; }
  std::size_t longest_message() const { return longest_message_; }

  std::uint64_t open_mailbox();
  void close_mailbox(std::uint64_t mailbox);
  // Null, or why the message cannot be sent.
  const char* send(psm2_epaddr_t peer, std::uint64_t mailbox, fabric::Parts message);
  // Takes back the letters that were read, and gives those that have come since.
  void exchange(std::uint64_t mailbox, std::list<Letter>& letters);

 private:
  Letter& take_letter(bool is_receive);
  void post_receives();
  void progress(const std::list<Letter>& awaited);

  std::mutex mutex_;
  psm2_ep_t endpoint_ = nullptr;
  psm2_epid_t id_ = 0;
  psm2_mq_t queue_ = nullptr;
  std::size_t longest_message_ = 0;
  std::map<psm2_epid_t, psm2_epaddr_t> peers_;
  std::map<std::uint64_t, std::list<Letter>> mailboxes_;
  std::list<Letter> posted_;
  std::size_t receives_ = 0;
  std::list<Letter> spare_;
};

}  // namespace weft::psm2

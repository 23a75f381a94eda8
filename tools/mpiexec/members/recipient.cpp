#include "tools/mpiexec/members/recipient.hpp"

namespace weft::launch {

void Recipient::refuse(const std::string& reason) {
  const std::string text = reason.substr(0, ipc::largest_packet * 3 / 4);
  Weft__Agent__Refusal refusal = WEFT__AGENT__REFUSAL__INIT;
  refusal.reason = ipc::text_field(text);
  send(refusal.base);
}

// The kinds share one place in the union, and each begins with its base.
void Recipient::pass_on(const Weft__Agent__Reply& reply) { send(reply.welcome->base); }

void DistantRecipient::send(const ProtobufCMessage& reply) {
  relay_(*ipc::unpack({ipc::enclose(weft__agent__reply__descriptor, reply)}, weft__agent__reply__unpack));
}

}  // namespace weft::launch

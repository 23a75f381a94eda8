#include "kernel/checking/messages.hpp"

#include <array>
#include <unordered_map>

#include "kernel/checking/type_print.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/diagnosis/needs.hpp"
#include "kernel/messaging/lane.hpp"
#include "kernel/request/escort.hpp"
#include "kernel/schedule/schedule.hpp"

namespace weft {
namespace {

// Of the early messages that are on the heap. Each is guarded by its lane's lock.
auto& kept_prints(const Envelope& envelope) {
  static auto& prints = *new std::array<std::unordered_map<const Message*, TypePrint>, lane_count>;
  return prints[lane_of(envelope.context)];
}

// Null for a plugin's receive, whose types need not be the program's.
Communicator* communicator_of(const Request& receive) {
  Endpoint* endpoint = receive.endpoint;
  if (const Request* const parent = receive.parent) {
    const auto* schedule = dynamic_cast<const Schedule*>(unescorted(parent->operation));
    endpoint = schedule != nullptr ? &schedule->call().endpoint : parent->endpoint;
  }
  return dynamic_cast<Communicator*>(endpoint);
}

// One that is too long gets an error of its own.
void compare(TypePrint sent, const Envelope& envelope, Bytes size, const Request& receive) {
  if (!sent.is_typed() || size > receive.buffer.size()) return;
  const TypePrint expected(receive.buffer, size);
  Communicator* const comm = sent.matches(expected) ? nullptr : communicator_of(receive);
  if (comm == nullptr) return;
  const std::string message = envelope.context == comm->context()
                                  ? fmt::format("the message with tag {}", number(envelope.tag))
                                  : "a part of a collective or partitioned transfer";
  abort_job(
      MPI_ERR_TYPE,
      fmt::format("check: type signatures differ on {}: its rank {} sends {} as {}, but rank {} receives it as {}",
                  title_of(*comm), sender_of(envelope), message, sent.describe(size), number(comm->rank()),
                  expected.describe(size)));
}

}  // namespace

void check_opening(const OpeningFrame& frame, const Request& receive) {
  const TypePrint sent = TypePrint::from_word(frame.address);
  if (receive.message == nullptr) return compare(sent, frame.envelope, frame.size, receive);
  if (sent.is_typed()) kept_prints(frame.envelope)[receive.message] = sent;
}

void check_kept(const Message& message, const Request& receive) {
  const auto& prints = kept_prints(message.envelope);
  const auto print = prints.find(&message);
  if (print != prints.end()) compare(print->second, message.envelope, message.size, receive);
}

void forget_print(const Message& message) { kept_prints(message.envelope).erase(&message); }

Buffer packed_copy(const std::byte* bytes, const Buffer& original) {
  const Datatype* const basic = settings().check && original.layout() != nullptr ? original.layout()->basic() : nullptr;
  if (basic == nullptr || !basic->contiguous(2) || !basic->predefined()) return {bytes, original.size()};
  return Buffer::typed(bytes, original.size() / basic->size(), *basic);
}

}  // namespace weft

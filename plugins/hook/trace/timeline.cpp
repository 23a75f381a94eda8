#include "plugins/hook/trace/timeline.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>

#include "ipc/message.hpp"

namespace weft::trace {
namespace {

enum Annotation : std::uint8_t { peer = 1, tag, size, calls };
constexpr std::array annotation_names{"peer", "tag", "bytes", "calls"};

// A rank's further threads follow its first, in no particular order.
constexpr int places_per_rank = 2;

Weft__Perfetto__Name name_for(std::uint64_t number, const char* text) {
  Weft__Perfetto__Name name = WEFT__PERFETTO__NAME__INIT;
  name.number = number;
  name.text = const_cast<char*>(text);
  return name;
}

}  // namespace

Timeline::Timeline(const weft_hook_process& process, ClockCorrection correction)
    : process_(process), correction_(correction) {
  std::vector<Weft__Perfetto__Name> given;
  given.reserve(annotation_names.size());
  for (const char* text : annotation_names) given.push_back(name_for(given.size() + 1, text));
  std::vector<Weft__Perfetto__Name*> pointers = ipc::pointers_to(given);
  Weft__Perfetto__Names names = WEFT__PERFETTO__NAMES__INIT;
  names.of_annotations = pointers.data();
  names.n_of_annotations = pointers.size();
  Weft__Perfetto__Packet packet = WEFT__PERFETTO__PACKET__INIT;
  packet.names = &names;
  packet.sequence_flags = WEFT__PERFETTO__PACKET__SEQUENCE_FLAG__STATE_CLEARED;
  put(packet);

  // Every rank describes the job, so that a part of the trace also stands by itself.
  const std::string title = fmt::format("MPI job of {} rank{}", process.size, process.size == 1 ? "" : "s");
  Weft__Perfetto__Track job = WEFT__PERFETTO__TRACK__INIT;
  job.uuid = process.job;
  job.name = ipc::text_field(title);
  job.has_child_ordering = 1;
  job.child_ordering = WEFT__PERFETTO__TRACK__ORDERING__EXPLICIT;
  put(job);
}

std::uint64_t Timeline::track_of(std::uint16_t thread) {
  const std::uint64_t uuid = process_.job + (static_cast<std::uint64_t>(process_.rank) << 16 | thread) + 1;
  if (!threads_.insert(thread).second) return uuid;
  utsname host{};
  uname(&host);
  const std::string title = thread == 0 ? fmt::format("rank {} ({})", process_.rank, host.nodename)
                                        : fmt::format("rank {}, thread {}", process_.rank, thread);
  Weft__Perfetto__Track track = WEFT__PERFETTO__TRACK__INIT;
  track.uuid = uuid;
  track.name = ipc::text_field(title);
  track.has_parent = track.has_place = 1;
  track.parent = process_.job;
  track.place = process_.rank * places_per_rank + (thread == 0 ? 0 : 1);
  put(track);
  return uuid;
}

std::uint64_t Timeline::number_of(const char* name) {
  const auto [entry, is_new] = names_.try_emplace(name, names_.size() + 1);
  if (is_new) {
    Weft__Perfetto__Name given = name_for(entry->second, name);
    Weft__Perfetto__Name* pointer = &given;
    Weft__Perfetto__Names names = WEFT__PERFETTO__NAMES__INIT;
    names.of_events = &pointer;
    names.n_of_events = 1;
    Weft__Perfetto__Packet packet = WEFT__PERFETTO__PACKET__INIT;
    packet.names = &names;
    put(packet);
  }
  return entry->second;
}

void Timeline::add(const Event& event) {
  const bool stays = event.kind == Event::Kind::stay;
  Weft__Perfetto__Event opening = WEFT__PERFETTO__EVENT__INIT;
  opening.type = stays ? WEFT__PERFETTO__EVENT__TYPE__SLICE_BEGIN : WEFT__PERFETTO__EVENT__TYPE__INSTANT;
  opening.track = track_of(event.thread);
  opening.has_name = 1;
  opening.name = number_of(event.name);

  std::array<Weft__Perfetto__Annotation, annotation_names.size()> annotations{};
  std::array<Weft__Perfetto__Annotation*, annotation_names.size()> pointers{};
  opening.annotations = pointers.data();
  const auto annotate = [&](Annotation name, std::int64_t value) {
    Weft__Perfetto__Annotation& annotation = annotations[opening.n_annotations];
    annotation = WEFT__PERFETTO__ANNOTATION__INIT;
    annotation.name = name;
    annotation.value = value;
    pointers[opening.n_annotations++] = &annotation;
  };
  if (event.peer != WEFT_HOOK_NO_PEER) annotate(peer, event.peer);
  if (event.tag >= 0) annotate(tag, event.tag);
  if (event.bytes > 0 || !stays) annotate(size, event.bytes);
  if (event.calls > 1) annotate(calls, event.calls);

  std::uint64_t flow = stays ? 0 : event.message;
  opening.flows_begun = opening.flows_ended = &flow;
  if (flow != 0) (event.kind == Event::Kind::departure ? opening.n_flows_begun : opening.n_flows_ended) = 1;
  put(opening, event.time);
  if (!stays) return;

  Weft__Perfetto__Event closing = WEFT__PERFETTO__EVENT__INIT;
  closing.type = WEFT__PERFETTO__EVENT__TYPE__SLICE_END;
  closing.track = opening.track;
  put(closing, event.ended);
}

void Timeline::put(Weft__Perfetto__Event& event, Nanoseconds time) {
  Weft__Perfetto__Packet packet = WEFT__PERFETTO__PACKET__INIT;
  packet.has_timestamp = 1;
  packet.timestamp = std::max<Nanoseconds>(correction_(time), 0);
  packet.event = &event;
  if (event.has_name != 0) packet.sequence_flags = WEFT__PERFETTO__PACKET__SEQUENCE_FLAG__NEEDS_STATE;
  put(packet);
}

void Timeline::put(Weft__Perfetto__Track& track) {
  Weft__Perfetto__Packet packet = WEFT__PERFETTO__PACKET__INIT;
  packet.track = &track;
  put(packet);
}

void Timeline::put(Weft__Perfetto__Packet& packet) {
  // Perfetto keeps the first two for itself.
  packet.sequence = process_.rank + 2;
  packet.has_sequence_flags = packet.sequence_flags != 0 ? 1 : 0;
  Weft__Perfetto__Packet* pointer = &packet;
  Weft__Perfetto__Trace trace = WEFT__PERFETTO__TRACE__INIT;
  trace.packet = &pointer;
  trace.n_packet = 1;
  const std::size_t used = bytes.size();
  bytes.resize(used + weft__perfetto__trace__get_packed_size(&trace));
  weft__perfetto__trace__pack(&trace, reinterpret_cast<std::uint8_t*>(&bytes[used]));
}

}  // namespace weft::trace

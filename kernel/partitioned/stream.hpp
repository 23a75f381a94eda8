// What the two ends of a partitioned message share. They pair up once, in the order of their init calls, and the sender
// then names a stream. It carries bundles, each of which lists stretches of the packed buffer, and the long stretches'
// bytes.
#pragma once

#include <cstdint>
#include <optional>

#include "kernel/datatype/buffer.hpp"
#include "kernel/messaging/endpoint.hpp"
#include "kernel/request/operation.hpp"

namespace weft {

// The program's buffer, as an init call describes it.
class Partitions {
 public:
  Partitions() = default;
  Partitions(const Buffer& whole, int count)
      : whole_(whole), count_(count), size_each_(count > 0 ? whole.size() / count : 0), layout_(whole.layout()) {}

  int count() const { return count_; }
  Bytes size_each() const { return size_each_; }
  Bytes size() const { return count_ * size_each_; }
  Buffer whole() const { return whole_; }
  // These packed bytes as a buffer of their own. Nothing if they begin or end within an element that has gaps.
  std::optional<Buffer> slice(Bytes offset, Bytes length) const;
  // Fails if there is no such partition.
  Result<> check(int partition) const;

 private:
  Buffer whole_;
  int count_ = 0;
  Bytes size_each_ = 0;
  Ref<const Datatype> layout_;
};

// In a bundle, a short stretch is followed by its bytes. Nothing there is aligned.
struct Stretch {
  // Copying this much in and out costs what a message of its own would.
  static constexpr Bytes longest_bundled = 2 << 10;

  bool bundled() const { return length <= longest_bundled; }
  Bytes room() const { return Bytes{sizeof(Stretch)} + (bundled() ? length : 0); }

  Bytes offset;
  Bytes length;
};

// A bundle's first byte. If all partitions of a start have left together, they will probably do so again. The next
// start then opens with a message among the stretches: the whole buffer, or an empty one if bundles follow after all.
enum class Sequel : std::uint8_t { more_bundles, next_start, next_start_whole };
constexpr Bytes bundle_head = sizeof(Sequel);
constexpr Bytes longest_bundle = 8 << 10;

// No collective has a source beyond the ranks, so these envelopes meet no other message.
enum class Strand : std::int32_t { pairing = 1 << 29, bundles = 2 << 29, stretches = 3 << 29 };

inline Envelope strand_envelope(const Endpoint& endpoint, Strand strand, Rank sender, Tag tag) {
  return {collective_twin(endpoint.context()), Rank{number(sender) | static_cast<std::int32_t>(strand)}, tag};
}

// Also for an envelope that is of no strand.
inline Rank sender_of(Envelope envelope) {
  return Rank{number(envelope.source) % static_cast<std::int32_t>(Strand::pairing)};
}

// The stream's name, once the receiver has heard it. Guarded by the lane's lock.
struct StreamName : Object {
  std::optional<Tag> tag;
  int error = MPI_SUCCESS;  // if it never will
};

// Each takes its place in the order of pairing at once, and keeps it even if its request is freed unused.
Result<Tag> name_stream(Endpoint& endpoint, Rank to, Tag tag);
Result<Ref<StreamName>> await_stream(Endpoint& endpoint, Rank from, Tag tag);

}  // namespace weft

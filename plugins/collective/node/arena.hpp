// Arena lays out the memory that a crew shares. Zeroes are a valid start, and it holds no lock and no pointer.
// Each rank is the first to touch its own part, so the system puts that on the rank's NUMA node.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "ipc/round_up.hpp"
#include "ipc/slot.hpp"

namespace weft::node {

using Bytes = std::int64_t;

constexpr Bytes page = 4096;
// Payloads up to this length are written with plain stores, which gain from having the lines at hand.
constexpr Bytes longest_stored = 512;

// How many operations a rank may be ahead of the slowest: see Tuning::head_count. And how many rounds within one.
constexpr int fewest_heads = 64;
constexpr int most_heads = 512;
constexpr int sequel_count = 16;
// Room for short payloads, which operations take in turn.
constexpr int note_count = 64;

// A rank posts its own data, and in some reductions also a result.
enum class Track : std::uint8_t { data, result };
constexpr int track_count = 2;

// Where a payload lies.
struct Address {
  Bytes offset;  // from the start of the arena
  bool gift;     // the buffer is its one reader's from now on
  bool loans;    // it holds no data but a loan for each slice. Only a head's can
};

// The first post of a rank in an operation. The stamp, which is written last, holds the operation's number plus one,
// and below that the length of a payload that rides in the line, or `outside`.
struct alignas(ipc::cache_line) Head {
  static constexpr std::uint8_t outside = 255;

  struct Notice {
    Address address;
    Bytes length;  // over all rounds
    Bytes piece;   // of each round
  };

  union {
    std::byte bytes[ipc::cache_line - sizeof(std::uint64_t)];
    Notice notice;
  };
  std::atomic<std::uint64_t> stamp;
};

// A later post. Both numbers are stored plus one, and the round last.
struct alignas(ipc::cache_line) Sequel {
  std::atomic<std::uint64_t> operation;
  std::atomic<std::int64_t> round;
  Address address;
};

// Two heads for each of two ranks, all in one line. A rank that fetches the line to answer thereby also gets the next
// question, so an exchange costs one transfer where two lines cost three.
struct alignas(ipc::line_pair) Duet {
  struct Voice {
    std::byte bytes[sizeof(std::uint64_t)];
    std::atomic<std::uint64_t> stamp;
  };
  Voice voices[2][2];
};

// The last-level cache and the NUMA node that a rank is bound to, or -1.
struct Seat {
  std::int32_t cache;
  std::int32_t memory;
};

struct alignas(page) Desk {
  static constexpr int most_ranks = 4096;
  static constexpr Bytes note_size = 1024;

  Sequel sequels[track_count][sequel_count];
  // The rank has read all that it wants of the posts before this operation and round.
  alignas(ipc::line_pair) std::atomic<std::uint64_t> passed_operation;
  std::atomic<std::int64_t> passed_round;
  // Written by the ranks that sleep until this one does something.
  alignas(ipc::line_pair) std::atomic<bool> awaited;
  std::atomic<std::uint64_t> sleepers[most_ranks / 64];
  // The latest operation, plus one, in which a reader could not copy what the rank had lent, and in which the rank took
  // its loans back unread.
  std::atomic<std::uint64_t> refused;
  std::atomic<std::uint64_t> recalled;
  Seat seat;
  Duet duet;  // only that of rank 0 is used
  Head heads[track_count][most_heads];
};

class Arena {
 public:
  // `room` is what each rank's buffers take together.
  Arena(std::byte* base, int ranks, Bytes room)
      : base_(base),
        ranks_(ranks),
        buffer_count_(ranks == 2    ? 16
                      : ranks <= 32 ? 8
                                    : 4),
        buffer_size_(room / buffer_count_ / ipc::line_pair * ipc::line_pair),
        store_size_(round_up(notes_size + room, page)) {}

  int ranks() const { return ranks_; }
  int buffer_count() const { return buffer_count_; }
  Bytes buffer_size() const { return buffer_size_; }
  Bytes size() const { return store(ranks_); }

  std::byte* at(Bytes offset) const { return base_ + offset; }
  Bytes offset_of(const std::byte* address) const { return address - base_; }
  // The desks lie together, so that short collectives need few page tables.
  Desk& desk(int rank) const { return reinterpret_cast<Desk*>(base_)[rank]; }
  Bytes note(int rank, std::uint64_t operation) const {
    return store(rank) + static_cast<Bytes>(operation % note_count) * Desk::note_size;
  }
  Bytes buffer(int rank, int index) const { return store(rank) + notes_size + index * buffer_size_; }

 private:
  static constexpr Bytes notes_size = note_count * Desk::note_size;

  Bytes store(int rank) const { return ranks_ * Bytes{sizeof(Desk)} + rank * store_size_; }

  std::byte* base_;
  int ranks_;
  int buffer_count_;
  Bytes buffer_size_;
  Bytes store_size_;
};

}  // namespace weft::node

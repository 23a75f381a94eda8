// Board is the shared memory in which the ranks of one node keep what they all need of a window. Each has a seat.
#pragma once

#include <array>
#include <atomic>
#include <vector>

#include "ipc/round_up.hpp"
#include "ipc/slot.hpp"
#include "plugins/onesided/services.hpp"
#include "plugins/onesided/shelf.hpp"
#include "plugins/onesided/tenancy.hpp"

namespace weft::onesided {

// What an origin must know of a target to turn a displacement into an offset.
struct Extent {
  // `span` counts from the displacement. False if a byte of it lies outside.
  [[gnu::always_inline]] bool locate(Bytes displacement, Span span, Bytes& offset) const {
    Bytes first = 0;
    return !__builtin_mul_overflow(displacement, unit, &offset) &&
           !__builtin_add_overflow(offset, span.first, &first) && first >= 0 && span.length <= size - first;
  }

  Bytes size;
  Bytes unit;
};

// Of a rank on another node.
struct Description {
  Extent extent;
  weft_exposure_key key;
};

// Memory that is attached to a dynamic window.
struct Region {
  bool holds(Span span) const { return span.first >= start && span.length <= size - (span.first - start); }

  Bytes start;
  Bytes size;
  weft_heap_place place;
};

struct Seat {
  static constexpr int stripes = 8;

  // Constant once the window is open.
  alignas(ipc::line_pair) Extent extent;
  Bytes address;
  weft_heap_place place;
  bool on_device;            // only its owner reaches the memory, by serving requests
  std::atomic<int> regions;  // how many entries of its shelf have ever been used
  Tenancy tenancy;

  alignas(ipc::line_pair) std::atomic<std::uint64_t> fences;  // those that the rank has left

  // These two are the Domain's.
  alignas(ipc::line_pair) std::atomic<std::uint32_t> updating;
  alignas(ipc::line_pair) std::array<std::atomic<std::uint32_t>, stripes> gates;
};

// The records with which one rank comes to a fence, for one neighbour, if they are few. The reader knows when to look,
// so this line spares both of them the way through the kernel.
struct alignas(ipc::line_pair) Letter {
  static constexpr std::uint64_t stamps_per_fence = ipc::cache_line;

  std::array<std::byte, ipc::cache_line - sizeof(std::uint64_t)> records;
  std::atomic<std::uint64_t> stamp;  // the fence's number and the size of the records, written last
};

class Board {
 public:
  // Neighbours reach further regions of a rank through messages.
  static constexpr int listed_regions = 128;

  Board(const weft_team& team, const weft_window_setup& setup);

  Bytes size() const { return size_; }
  // Only the first of them must be zeroed.
  Bytes size_to_clear() const { return size_to_clear_; }
  void use(std::byte* memory) { memory_ = memory; }

  bool in_use() const { return memory_ != nullptr; }

  int seats() const { return seats_; }
  int own_seat() const { return own_seat_; }
  // -1 for a rank on another node.
  int seat_of(int rank) const;
  int rank_at(int seat) const { return ranks_.empty() ? seat : ranks_[seat]; }
  // Makes system calls.
  bool has_died(int seat) const { return services.teams->has_died(&team_, rank_at(seat)) != 0; }

  Seat& seat(int index) const { return reinterpret_cast<Seat*>(memory_)[index]; }
  Seat& own() const { return seat(own_seat_); }

  // The words of the Locks: a row for each seat, and one more. A set has a bit for each seat, and one more.
  int words_in_set() const { return words_in_set_; }
  std::atomic<std::uint64_t>* lock_row(int index) const { return row(locks_at_, index); }

  // What a seat's neighbours tell it of their epochs, and it only reads: how many they have completed at it, and a set
  // in which each flips its bit when it posts. None can post again before the seat has started and completed.
  std::atomic<std::uint64_t>& completions(int seat) const { return *row(signals_at_, seat); }
  void flip_post(int from, int to) const { row(signals_at_, to)[1 + from / 64] ^= std::uint64_t{1} << from % 64; }
  bool post_bit(int from, int to) const { return (row(signals_at_, to)[1 + from / 64] >> from % 64 & 1) != 0; }

  // Only if the team is small enough for fences by records. Two ranks trade their two lines at each fence, so each
  // writes the one that it has just read and still holds.
  Letter& letter(int from, int to, std::uint64_t fence) const {
    return reinterpret_cast<Letter*>(memory_ + letters_at_)[fence % 2 == 0 ? from * seats_ + to : to * seats_ + from];
  }

  Shelf<Region> regions(int seat) const { return shelf<Region>(regions_, Bytes{seat} * listed_regions); }
  // By rank, if there are other nodes. Whoever has had to ask for an entry leaves it here for the rest.
  Shelf<Description> directory() const { return shelf<Description>(directory_, 0); }

 private:
  struct Offsets {
    Bytes versions;
    Bytes entries;
  };

  template <class Entry>
  Shelf<Entry> shelf(Offsets offsets, Bytes first) const {
    return {reinterpret_cast<std::atomic<std::uint32_t>*>(memory_ + offsets.versions) + first,
            reinterpret_cast<typename Shelf<Entry>::Words*>(memory_ + offsets.entries) + first};
  }
  std::atomic<std::uint64_t>* row(Bytes rows_at, int index) const {
    return reinterpret_cast<std::atomic<std::uint64_t>*>(memory_ + rows_at + index * row_size_);
  }
  Bytes reserve(Bytes size);

  std::byte* memory_ = nullptr;
  std::vector<int> ranks_;  // by seat; empty if all ranks are here
  int seats_;
  int own_seat_;
  int words_in_set_ = seats_ / 64 + 1;
  Bytes size_ = 0;
  Bytes size_to_clear_;
  Bytes row_size_;
  Bytes locks_at_;
  Bytes signals_at_;
  Bytes letters_at_;
  Offsets regions_{};
  Offsets directory_{};
  const weft_team& team_;
};

}  // namespace weft::onesided

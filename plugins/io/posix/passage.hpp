// Passage is one rank's read or write once its place is known, with all that is needed to carry it out.
#pragma once

#include "plugins/io/posix/hints.hpp"
#include "plugins/io/posix/ledger_client.hpp"
#include "plugins/io/posix/storage.hpp"
#include "plugins/io/posix/view.hpp"

namespace weft::posix {

// The file's ranks on this node, and this one's place among them.
struct Company {
  int size = 0;
  int place = 0;
};

struct Passage {
  // Where the bytes from `start` on are to be taken from or put: in the program's buffer if that is plain, and else in
  // `scratch`. A write finds them there, and a read ends with close_data.
  std::byte* open_data(Bytes start, Bytes size, Scratch& scratch) const {
    if (weft_is_plain(&data)) return static_cast<std::byte*>(data.address) + start;
    std::byte* const bytes = scratch.reserve(size);
    if (writes) datatypes->pack(&data, start, bytes, size);
    return bytes;
  }
  void close_data(Bytes start, Bytes size, const std::byte* bytes) const {
    if (!weft_is_plain(&data)) datatypes->unpack(&data, start, bytes, size);
  }

  // Keeps a write apart from any that rewrites the gaps between its own runs.
  std::optional<LedgerClient::Turn> take_turn(Stretch written) const {
    if (turns == nullptr) return std::nullopt;
    return std::optional<LedgerClient::Turn>(std::in_place, *turns, written, true);
  }

  Storage& storage;
  const Hints& hints;
  const View& view;
  Company company;
  weft_buffer data;
  bool writes;
  LedgerClient* turns;  // null if no rank sieves its writes, or if the whole access has a turn
  Bytes offset = 0;
  Footprint footprint;
  bool contended = false;  // other ranks are known to write through the same page cache at this time
};

}  // namespace weft::posix

#include "plugins/collective/node/region.hpp"

#include "ipc/string_move.hpp"

namespace weft::node {

constinit const weft_datatype_services* datatypes = nullptr;

// An older processor follows several runs of misses at once, which gains a quarter on one. Each needs a page to start.
void fetch(std::byte* to, const std::byte* from, Bytes length) {
  constexpr int runs = 4;
  if (length < runs * page || ipc::string_move_is_best()) return ipc::copy_across_cores(to, from, length);
  const Bytes run = length / runs / ipc::cache_line * ipc::cache_line;
  for (Bytes line = 0; line < run; line += ipc::cache_line) {
    for (Bytes at = line; at < runs * run; at += run) std::memcpy(to + at, from + at, ipc::cache_line);
  }
  ipc::copy(to + runs * run, from + runs * run, length - runs * run);
}

void Region::pack(std::byte* to) const {
  if (length == 0) return;
  if (plain()) return deposit(to, address(), length);
  datatypes->pack(buffer, offset, to, length);
}

void Region::unpack(const std::byte* from) const {
  if (length == 0) return;
  if (plain()) return fetch(address(), from, length);
  datatypes->unpack(buffer, offset, from, length);
}

void Region::copy_to(const Region& to) const {
  if (length == 0) return;
  if (plain() && to.plain()) return ipc::copy(to.address(), address(), length);
  datatypes->copy(to.buffer, to.offset, buffer, offset, length);
}

Bytes Blocks::longest(int ranks, int except) const {
  if (kind_ == Kind::even) return each_;
  Bytes longest = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    if (rank != except) longest = std::max(longest, (*this)[rank].length);
  }
  return longest;
}

}  // namespace weft::node

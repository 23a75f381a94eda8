#include "plugins/io/posix/blocks.hpp"

#include <algorithm>
#include <cstring>

#include "ipc/copy.hpp"

namespace weft::posix {
namespace {

void copy_runs(std::byte* to, Bytes to_stride, const std::byte* from, Bytes from_stride, Bytes length, Count count) {
  const auto repeat = [&](auto copy_run) {
    for (Count run = 0; run < count; ++run) copy_run(to + run * to_stride, from + run * from_stride);
  };
  if (length == sizeof(float)) {
    repeat([](std::byte* target, const std::byte* source) { std::memcpy(target, source, sizeof(float)); });
  } else if (length == sizeof(double)) {
    repeat([](std::byte* target, const std::byte* source) { std::memcpy(target, source, sizeof(double)); });
  } else {
    repeat([length](std::byte* target, const std::byte* source) { ipc::copy(target, source, length); });
  }
}

}  // namespace

Count runs_in(Blocks blocks) {
  Count runs = 0;
  for (const weft_block& block : blocks) runs += block.count;
  return runs;
}

void Image::scatter(Blocks blocks, const std::byte* from) const {
  for (const weft_block& block : blocks) {
    copy_runs(at(block.offset), block.stride, from, block.length, block.length, block.count);
    from += block.length * block.count;
  }
}

Bytes Image::gather(Blocks blocks, Bytes end, std::byte* to) const {
  Bytes copied = 0;
  for (const weft_block& block : blocks) {
    if (end_of(block) <= end) [[likely]] {
      copy_runs(to + copied, block.length, at(block.offset), block.stride, block.length, block.count);
      copied += block.length * block.count;
      continue;
    }
    for_each_run({&block, 1}, [&](Bytes position, Bytes length) {
      const Bytes part = std::clamp<Bytes>(end - position, 0, length);
      ipc::copy(to + copied, at(position), part);
      copied += part;
    });
    break;
  }
  return copied;
}

}  // namespace weft::posix

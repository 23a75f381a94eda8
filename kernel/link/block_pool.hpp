// BlockPool recycles the memory in which one lane's links build frames. Blocks this large would come and go with
// page faults if they went back to the heap.
#pragma once

#include <memory>
#include <vector>

#include "kernel/link/wire.hpp"

namespace weft::link {

using Storage = std::unique_ptr<std::byte[]>;

// The longest payload that a link keeps a copy of.
constexpr Bytes longest_copied_payload = 64 << 10;

class BlockPool {
 public:
  static constexpr Bytes block_size = longest_copied_payload + 4096;

  Storage take() {
    if (spare_.empty()) return std::make_unique_for_overwrite<std::byte[]>(block_size);
    Storage block = std::move(spare_.back());
    spare_.pop_back();
    return block;
  }

  void give_back(Storage block) {
    if (std::ssize(spare_) < Grant::widest_window / longest_copied_payload) spare_.push_back(std::move(block));
  }

 private:
  std::vector<Storage> spare_;
};

}  // namespace weft::link

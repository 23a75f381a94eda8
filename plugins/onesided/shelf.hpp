// Shelf is an array in shared memory whose entries can be replaced while others read them. Nobody ever waits: a reader
// that meets a writer, even one that has died, just finds nothing.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

namespace weft::onesided {

// Only the versions must start as zeroes. An odd one is that of an entry which is being written.
template <class Entry>
class Shelf {
 public:
  using Version = std::uint32_t;
  using Words = std::array<std::uint64_t, sizeof(Entry) / sizeof(std::uint64_t)>;

  Shelf(std::atomic<Version>* versions, Words* entries) : versions_(versions), entries_(entries) {}

  // Does nothing if another is writing the entry.
  void write(int index, const Entry& entry) const {
    Version seen = version(index);
    if (seen % 2 != 0 || !versions_[index].compare_exchange_strong(seen, seen + 1)) return;
    const auto words = std::bit_cast<Words>(entry);
    for (std::size_t at = 0; at < words.size(); ++at) word(index, at).store(words[at], std::memory_order_release);
    versions_[index].store(seen + 2, std::memory_order_release);
  }

  // Gives the version that was read, or 0 for none.
  Version read(int index, Entry& entry) const {
    const Version seen = version(index);
    if (seen == 0 || seen % 2 != 0) return 0;
    Words words;
    for (std::size_t at = 0; at < words.size(); ++at) words[at] = word(index, at).load(std::memory_order_acquire);
    entry = std::bit_cast<Entry>(words);
    return version(index) == seen ? seen : 0;
  }

  Version version(int index) const { return versions_[index].load(std::memory_order_acquire); }

 private:
  std::atomic_ref<std::uint64_t> word(int index, std::size_t at) const { return std::atomic_ref(entries_[index][at]); }

  std::atomic<Version>* versions_;
  Words* entries_;
};

}  // namespace weft::onesided

// A rule turns values of one meaning from the program's ABI into the standard's with in(), and back with out().
// Its `unset` is a standard value that no call gives, by which an output that was never stored is told.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <climits>
#include <cstdint>
#include <type_traits>

#include "kernel/api/c/private_name.hpp"

namespace weft::abi {

template <class NativeNumber, class ForeignNumber>
struct NumberRule {
  using Native = NativeNumber;
  using Foreign = ForeignNumber;
  static constexpr Native unset = std::is_enum_v<Native> ? Native{} : Native(INT_MIN);
};

// The error codes that a program adds count on from MPI_ERR_LASTCODE.
constexpr int rebased(int code, int from, int to) {
  return code < from ? code : static_cast<int>(static_cast<unsigned>(code) - from + to);
}

template <class Foreign>
struct Named {
  Foreign foreign;
  std::uint16_t native;
  int number;  // in Fortran
};

// The handles that calls make are the kernel's numbers with a mark, which `Encoding` sets and finds. Predefined ones
// are looked up by value, and never followed: programs leave garbage in arguments that count only at a root.
template <class NativeHandle, class ForeignHandle, const auto& Predefined, class Encoding>
class HandleRule {
 public:
  using Native = NativeHandle;
  using Foreign = ForeignHandle;
  static constexpr Native unset = nullptr;

  static Native in(Foreign handle) {
    if (Encoding::is_marked(handle)) return native(Encoding::unmarked(handle));
    if constexpr (std::size(Predefined) <= 3) {
      // MPI_COMM_WORLD is the second of its kind.
      constexpr std::size_t likeliest = std::size(Predefined) / 2;
      if (handle == Predefined[likeliest].foreign) [[likely]] {
        return native(Predefined[likeliest].native);
      }
      if (handle == Predefined[0].foreign) return native(Predefined[0].native);
      constexpr std::size_t last = std::size(Predefined) - 1;
      return native(handle == Predefined[last].foreign ? Predefined[last].native : 0);
    }
    const std::uint64_t key = key_of(handle);
    const std::uint64_t seen = seen_[place_of(key)].load(std::memory_order_relaxed);
    if (seen >> native_bits == key) [[likely]] {
      return native(seen % predefined_limit);
    }
    return native(look_up(handle));
  }

  static Foreign out(Native handle) {
    const auto number = reinterpret_cast<std::uintptr_t>(handle);
    return number >= predefined_limit ? Encoding::marked(number) : Predefined[by_native_[number % row_keys]].foreign;
  }

  // The conversions to and from Fortran's integers. An invalid handle stays invalid.
  static int number(Foreign handle) {
    if constexpr (std::is_pointer_v<Foreign>) {
      const auto number = reinterpret_cast<std::uintptr_t>(in(handle));
      if (number == 0) return -1;
      return number >= predefined_limit ? static_cast<int>(number) : Predefined[by_native_[number % row_keys]].number;
    } else {
      return static_cast<int>(handle);
    }
  }

  static Foreign numbered(int number) {
    if constexpr (std::is_pointer_v<Foreign>) {
      if (number >= static_cast<int>(predefined_limit)) return Encoding::marked(number);
      const auto& named = Predefined[by_number_[static_cast<unsigned>(number) % row_keys]];
      return named.number == number ? named.foreign : nullptr;
    } else {
      return number;
    }
  }

 private:
  static constexpr int native_bits = 10;
  static constexpr std::uintptr_t predefined_limit = 1 << native_bits;
  // The standard's handles of one kind differ in their low bytes, and so do Open MPI's Fortran handles.
  static constexpr unsigned row_keys = 256;
  static constexpr std::size_t places = std::bit_ceil(4 * std::size(Predefined));

  static Native native(std::uintptr_t number) { return reinterpret_cast<Native>(number); }

  // Not 0, which marks a free place.
  static std::uint64_t key_of(Foreign handle) {
    if constexpr (std::is_pointer_v<Foreign>) {
      return reinterpret_cast<std::uintptr_t>(handle) + 1;
    } else {
      return std::uint64_t{static_cast<std::uint32_t>(handle)} + 1;
    }
  }

  static std::size_t place_of(std::uint64_t key) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return key * golden_ratio >> (64 - std::countr_zero(places));
  }

  // Open MPI's addresses are known only once the program is loaded, so the hash table is filled as handles are met.
  [[gnu::noinline]] static std::uintptr_t look_up(Foreign handle) {
    const std::uint64_t key = key_of(handle);
    std::size_t place = place_of(key);
    for (; const std::uint64_t seen = seen_[place].load(std::memory_order_relaxed); place = (place + 1) % places) {
      if (seen >> native_bits == key) return seen % predefined_limit;
    }
    for (const auto& named : Predefined) {
      if (named.foreign != handle) continue;
      std::uint64_t free = 0;
      seen_[place].compare_exchange_strong(free, key << native_bits | named.native, std::memory_order_relaxed);
      return named.native;
    }
    return 0;
  }

  // Of rows with the same key, the first wins.
  template <class Key>
  static constexpr auto rows_by(Key Named<Foreign>::* key) {
    std::array<std::uint8_t, row_keys> rows{};
    for (std::size_t row = std::size(Predefined); row-- > 0;) {
      rows[static_cast<unsigned>(Predefined[row].*key) % row_keys] = row;
    }
    return rows;
  }

  static constexpr auto by_native_ = rows_by(&Named<Foreign>::native);
  static constexpr auto by_number_ = rows_by(&Named<Foreign>::number);
  static inline std::array<std::atomic<std::uint64_t>, places> seen_{};
};

}  // namespace weft::abi

// Key is 32 bytes that are secret, or that are the public half of a secret.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace weft::launch {

using Key = std::array<std::uint8_t, 32>;

Key random_key();
// Another key for each purpose, none of which tells anything about the others.
Key derive_key(const Key& key, std::string_view purpose);
// Its first eight bytes.
std::uint64_t number_from(const Key& key);

inline std::string_view view_of(const Key& key) { return {reinterpret_cast<const char*>(key.data()), key.size()}; }

}  // namespace weft::launch

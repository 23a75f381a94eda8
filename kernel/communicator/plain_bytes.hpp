// Values as the bytes that processes exchange while they agree on a communicator.
#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

namespace weft {

template <class T>
std::string bytes_of(const T& value) {
  static_assert(std::has_unique_object_representations_v<T>);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Reads what bytes_of wrote, and steps over it.
template <class T>
T take(std::string_view& bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  bytes.remove_prefix(sizeof value);
  return value;
}

}  // namespace weft

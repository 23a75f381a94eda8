// A letter is a few byte strings of any length, sent whole over a stream socket between two processes of one machine.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <vector>

#include "ipc/timer.hpp"

namespace weft::ipc {

// Each part is aligned for any number.
using Letter = std::vector<std::vector<std::byte>>;

// These wait until `deadline` at most. On failure errno is ETIMEDOUT, or else the peer has gone or makes no sense.
bool send_letter(int socket, std::initializer_list<std::span<const std::byte>> parts, Nanoseconds deadline = never);
// Empty on failure.
Letter receive_letter(int socket, Nanoseconds deadline = never);

template <class T>
std::span<const std::byte> part_of(const T* items, std::size_t count = 1) {
  return std::as_bytes(std::span(items, items != nullptr ? count : 0));
}

// The data of an empty part is null.
template <class T>
std::span<const T> items_of(const std::vector<std::byte>& part) {
  return {part.empty() ? nullptr : reinterpret_cast<const T*>(part.data()), part.size() / sizeof(T)};
}

}  // namespace weft::ipc

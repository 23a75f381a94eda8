#include "kernel/object/boxed_integer.hpp"

#include <bit>
#include <memory>
#include <mutex>
#include <unordered_map>

namespace weft {
namespace {

static_assert(std::endian::native == std::endian::little, "C reads what MPI_ATTR_PUT has set as an int");

struct Box {
  std::unique_ptr<std::intptr_t> value;
  int holds = 0;
};

constinit std::mutex box_mutex;

std::unordered_map<const void*, Box>& boxes() {
  static auto& all = *new std::unordered_map<const void*, Box>;
  return all;
}

}  // namespace

void* box_integer(std::intptr_t value) {
  auto box = std::make_unique<std::intptr_t>(value);
  void* const address = box.get();
  const std::lock_guard lock(box_mutex);
  boxes().emplace(address, Box{std::move(box)});
  return address;
}

std::optional<std::intptr_t> boxed_integer(const void* value) {
  const std::lock_guard lock(box_mutex);
  const auto box = boxes().find(value);
  if (box == boxes().end()) return std::nullopt;
  return *box->second.value;
}

void hold_box(const void* value) {
  const std::lock_guard lock(box_mutex);
  if (const auto box = boxes().find(value); box != boxes().end()) ++box->second.holds;
}

void release_box(const void* value) {
  const std::lock_guard lock(box_mutex);
  if (const auto box = boxes().find(value); box != boxes().end() && --box->second.holds <= 0) boxes().erase(box);
}

}  // namespace weft

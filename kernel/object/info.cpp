#include "kernel/object/info.hpp"

#include <algorithm>

namespace weft {

constinit HandleTable<Info> infos;

std::optional<std::string> Info::get(std::string_view key) const {
  const std::lock_guard lock(mutex_);
  const auto entry = std::ranges::find(entries_, key, &Entry::first);
  if (entry == entries_.end()) return std::nullopt;
  return entry->second;
}

void Info::set(std::string_view key, std::string_view value) {
  const std::lock_guard lock(mutex_);
  const auto entry = std::ranges::find(entries_, key, &Entry::first);
  if (entry == entries_.end()) {
    entries_.emplace_back(key, value);
  } else {
    entry->second = value;
  }
}

bool Info::erase(std::string_view key) {
  const std::lock_guard lock(mutex_);
  return std::erase_if(entries_, [key](const Entry& entry) { return entry.first == key; }) > 0;
}

int Info::size() const {
  const std::lock_guard lock(mutex_);
  return static_cast<int>(entries_.size());
}

std::optional<std::string> Info::key_at(int position) const {
  const std::lock_guard lock(mutex_);
  if (position < 0 || position >= std::ssize(entries_)) return std::nullopt;
  return entries_[position].first;
}

std::vector<Info::Entry> Info::entries() const {
  const std::lock_guard lock(mutex_);
  return entries_;
}

const Info& no_hints() {
  static const Info& empty = *new Info;
  return empty;
}

}  // namespace weft

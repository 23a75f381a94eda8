// Info is a set of keys with text values, in the order in which the keys were first set.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kernel/object/handle_table.hpp"

namespace weft {

class Info : public Object {
 public:
  using Entry = std::pair<std::string, std::string>;

  Info() = default;
  explicit Info(std::vector<Entry> entries) : entries_(std::move(entries)) {}

  std::optional<std::string> get(std::string_view key) const;
  void set(std::string_view key, std::string_view value);
  // Whether the key was there.
  bool erase(std::string_view key);

  int size() const;
  std::optional<std::string> key_at(int position) const;
  std::vector<Entry> entries() const;
  Ref<Info> clone() const { return make<Info>(entries()); }

 private:
  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
};

extern HandleTable<Info> infos;

// What a call that takes hints sees of MPI_INFO_NULL.
const Info& no_hints();

}  // namespace weft

// Library is a plugin's code, loaded into this process and started.
#pragma once

#include <string>

#include "kernel/host/services.hpp"

namespace weft {

class Library {
 public:
  // `plugin` must outlive it.
  explicit Library(const Plugin& plugin);
  Library(const Library&) = delete;
  ~Library();

  const Plugin& plugin() const { return *services_.plugin; }
  // Whether loading `path` would give this very code, as it would through a link.
  bool is_at(const std::string& path) const;
  // The table that the kind's header in schemas/ defines. Null if there is a failure().
  const void* calls() const { return calls_; }
  const std::string& failure() const { return failure_; }

 private:
  Services services_;
  void* handle_ = nullptr;
  const void* calls_ = nullptr;
  std::string failure_;
};

}  // namespace weft

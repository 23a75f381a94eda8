#include "kernel/host/environment.hpp"

#include <unistd.h>

#include <cstdlib>
#include <set>

namespace weft {
namespace {

std::vector<char*> present_entries() {
  std::vector<char*> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) entries.push_back(*entry);
  entries.push_back(nullptr);
  return entries;
}

// Another thread may be in getenv, and a library may keep what it found, so whatever was once shown stays.
template <class Value>
auto* keep(Value value) {
  static auto& kept = *new std::set<Value>;
  return const_cast<Value&>(*kept.insert(std::move(value)).first).data();
}

constinit std::recursive_mutex showing;

}  // namespace

std::vector<char*> environment_for(const Plugin& plugin) {
  std::vector<char*> entries = present_entries();
  for (const std::string& variable : plugin.environment) {
    if (std::getenv(variable.substr(0, variable.find('=')).c_str()) != nullptr) continue;
    entries.insert(entries.end() - 1, const_cast<char*>(variable.c_str()));
  }
  return entries;
}

ShownEnvironment::ShownEnvironment(const Plugin& plugin) {
  if (plugin.environment.empty()) return;
  lock_ = std::unique_lock(showing);
  original_ = environ;
  entries_ = present_entries();
  std::vector<char*> shown = environment_for(plugin);
  for (std::size_t added = entries_.size() - 1; shown[added] != nullptr; ++added) {
    shown[added] = keep<std::string>(shown[added]);
  }
  environ = shown_ = keep(shown);
}

ShownEnvironment::~ShownEnvironment() {
  // If a library called setenv meanwhile, the C library may have freed the original array.
  if (shown_ != nullptr) environ = environ == shown_ ? original_ : keep(entries_);
}

}  // namespace weft

#include "kernel/api/mpi/info.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <span>

#include "kernel/control/job.hpp"
#include "kernel/control/launcher.hpp"
#include "kernel/control/setting_registry.hpp"
#include "kernel/error/handler.hpp"
#include "kernel/session/thread_level.hpp"
#include "kernel/session/world.hpp"

namespace weft {
namespace {

Result<> check_key(std::string_view key) {
  if (!key.empty() && key.size() < MPI_MAX_INFO_KEY) return {};
  return fail(MPI_ERR_INFO_KEY, "key has {} characters, but must have 1 to {}", key.size(), MPI_MAX_INFO_KEY - 1);
}

Result<> check_changeable(const Info& info) {
  if (info.predefined()) return fail(MPI_ERR_INFO, "MPI_INFO_ENV cannot be changed or freed; duplicate it first");
  return {};
}

std::vector<std::string> own_command_line() {
  std::vector<std::string> words;
  std::FILE* file = std::fopen("/proc/self/cmdline", "re");
  if (file == nullptr) return words;
  std::string word;
  for (int character = 0; (character = std::fgetc(file)) != EOF;) {
    if (character == '\0') {
      words.push_back(std::exchange(word, {}));
    } else {
      word += static_cast<char>(character);
    }
  }
  std::fclose(file);
  return words;
}

// The keys that are the same before, during and after the use of MPI.
void describe_environment(Info& info, std::span<const std::string> command_line) {
  const auto set = [&](std::string_view key, std::string_view value) {
    if (!value.empty()) info.set(key, value.substr(0, MPI_MAX_INFO_VAL - 1));
  };
  if (!command_line.empty()) {
    set("command", command_line.front());
    std::string arguments;
    for (const std::string& word : command_line.subspan(1)) arguments += (arguments.empty() ? "" : " ") + word;
    set("argv", arguments);
  }
  const Job* job = joined_job();
  if (const std::optional<int> size = job != nullptr ? job->size : announced_size()) {
    set("maxprocs", std::to_string(*size));
  }
  if (utsname system{}; uname(&system) == 0) {
    set("host", system.nodename);
    set("arch", system.machine);
  }
  if (char directory[PATH_MAX]; getcwd(directory, sizeof directory) != nullptr) set("wdir", directory);
  set("mpi_initial_errhandler", initial_error_handler_name());
  if (const Setting* kinds = find_setting("memory_alloc_kinds")) set("mpi_memory_alloc_kinds", snapshot(*kinds).text);
}

}  // namespace

Info& environment_info() {
  static Info& environment = []() -> Info& {
    auto* info = new Info;
    describe_environment(*info, own_command_line());
    if (world_state() == WorldState::running) info->set("thread_level", thread_level_name(world_thread_level()));
    infos.predefine(to_handle(MPI_INFO_ENV), info);
    return *info;
  }();
  return environment;
}

namespace mpi {

Result<Ref<Info>> info_create() { return make<Info>(); }

Result<Ref<Info>> info_create_env(int argc, char** argv) {
  std::vector<std::string> words;
  for (int index = 0; argv != nullptr && index < argc && argv[index] != nullptr; ++index)
    words.emplace_back(argv[index]);
  Ref<Info> info = make<Info>();
  describe_environment(*info, words.empty() ? own_command_line() : words);
  return info;
}

Result<Ref<Info>> info_dup(const Info& info) { return info.clone(); }

Result<> info_free(const Info& info) { return check_changeable(info); }

Result<> info_set(Info& info, std::string_view key, std::string_view value) {
  WEFT_TRY(check_changeable(info));
  WEFT_TRY(check_key(key));
  if (value.size() > MPI_MAX_INFO_VAL) {
    return fail(MPI_ERR_INFO_VALUE, "value has {} characters, but may have only {}", value.size(), MPI_MAX_INFO_VAL);
  }
  info.set(key, value);
  return {};
}

Result<> info_delete(Info& info, std::string_view key) {
  WEFT_TRY(check_changeable(info));
  WEFT_TRY(check_key(key));
  if (!info.erase(key)) return fail(MPI_ERR_INFO_NOKEY, "info has no key \"{}\"", key);
  return {};
}

Result<> info_get_string(const Info& info, std::string_view key, std::string& value, int& found) {
  WEFT_TRY(check_key(key));
  std::optional<std::string> held = info.get(key);
  found = held.has_value();
  if (held) value = std::move(*held);
  return {};
}

Result<> info_get_valuelen(const Info& info, std::string_view key, int& length, int& found) {
  std::string value;
  WEFT_TRY(info_get_string(info, key, value, found));
  if (found) length = static_cast<int>(value.size());
  return {};
}

Result<int> info_get_nkeys(const Info& info) { return info.size(); }

Result<std::string> info_get_nthkey(const Info& info, int position) {
  if (std::optional<std::string> key = info.key_at(position)) return std::move(*key);
  return fail(MPI_ERR_ARG, "n is {}, but info has {} keys", position, info.size());
}

}  // namespace mpi
}  // namespace weft

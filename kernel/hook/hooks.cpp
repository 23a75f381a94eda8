#include "kernel/hook/hooks.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>
#include <vector>

#include "kernel/control/job.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/control/warning.hpp"
#include "kernel/hook/call.hpp"
#include "kernel/hook/choice.hpp"
#include "kernel/hook/messages.hpp"
#include "kernel/host/catalogue.hpp"
#include "kernel/host/host.hpp"

namespace weft {
namespace {

struct Loaded {
  Loaded() {
    outcome = load_all();
    if (!outcome) failure = last_failure();
  }

  Result<> load_all() {
    for (const HookChoice& choice : WEFT_TRY(choose_hooks(settings().hook, installed_plugins()))) {
      Result<LoadedPlugin> opened = open_plugin("hook", choice.request);
      if (opened) {
        add(*opened);
      } else if (choice.reason == HookChoice::Reason::automatic) {
        warn_for_job(last_failure());
      } else if (choice.reason == HookChoice::Reason::required) {
        return fail(MPI_ERR_OTHER, "a required hook does not work: {}", last_failure());
      } else {
        return opened.error();
      }
    }
    return {};
  }

  void add(const LoadedPlugin& loaded) {
    // A plugin of an earlier day has a shorter table.
    const auto* const given = static_cast<const weft_hook_calls*>(loaded.calls);
    weft_hook_calls& hook = calls.emplace_back();
    std::memcpy(&hook, given, std::min<std::size_t>(given->size, sizeof hook));
    if (hook.convene != nullptr || hook.conclude != nullptr) {
      collective_names += (collective_names.empty() ? "" : ",") + loaded.plugin->name;
    }
    if (!watcher && (hook.call_begin != nullptr || hook.call_end != nullptr)) watcher.emplace();
    if (hook.message_sent != nullptr || hook.message_received != nullptr) follow_messages();
  }

  std::vector<weft_hook_calls> calls;
  std::string collective_names;
  std::optional<CallWatcher> watcher;
  Result<> outcome;
  std::string failure;
};

constinit std::atomic<const Loaded*> loaded = nullptr;
constinit thread_local int hooks_entered = 0;

}  // namespace

Result<> load_hooks() {
  static const Loaded& once = *new Loaded;
  loaded.store(&once, std::memory_order_release);
  if (once.outcome) return {};
  return fail(once.outcome.error().code, "{}", std::string_view(once.failure));
}

std::span<const weft_hook_calls> hooks() {
  const Loaded* const present = loaded.load(std::memory_order_acquire);
  if (present == nullptr) return {};
  return present->calls;
}

std::string collective_hooks() { return hooks().empty() ? "" : loaded.load()->collective_names; }

int peer_for_hooks(ProcessName process) {
  return process.job == joined_job()->self.job ? number(process.rank) : WEFT_HOOK_NO_PEER;
}

InHook::InHook() { ++hooks_entered; }
InHook::~InHook() { --hooks_entered; }
bool InHook::now() { return hooks_entered > 0; }

}  // namespace weft

// The classic planner's side of the plugin contract.
#include <new>
#include <string>

#include "plugins/collective/classic/planner.hpp"

namespace weft::classic {
namespace {

const weft_host* host = nullptr;
Tuning tuning{};

int plan(const weft_question* question, const weft_question_lists* lists, weft_take_plan* take, void* asker) try {
  Planner planner(*question, *lists, tuning);
  const Draft& draft = planner.plan();
  take(asker, draft.steps().data(), std::ssize(draft.steps()), draft.scratch_bytes());
  return 0;
} catch (const std::bad_alloc&) {
  host->explain_failure(host, "out of memory");
  return -1;
}

constexpr weft_collective_calls calls{plan};

}  // namespace

WEFT_PLUGIN_ENTRY(collective, services) {
  host = services;
  const auto setting = [](const std::string& name) { return host->setting_number(host, name.c_str()); };
  const auto limits = [&](const std::string& prefix) {
    return Limits{.direct_ranks = setting(prefix + "direct_ranks"),
                  .radix = setting(prefix + "radix"),
                  .short_block = setting(prefix + "short_block"),
                  .short_vector = setting(prefix + "short_vector"),
                  .crowded_vector = setting(prefix + "crowded_vector"),
                  .segment = setting(prefix + "segment")};
  };
  tuning = {.node = limits(""), .network = limits("network_"), .crowded_direct_ranks = setting("crowded_direct_ranks")};
  return &calls;
}

}  // namespace weft::classic

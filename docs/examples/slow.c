/* A hook that names every MPI call that takes long. docs/hooks.md tells how to build it. */
#include <stdio.h>

#include "schemas/hook.h"

static const struct weft_host* weft;
static int64_t threshold;
static int rank;

static void init_bottom(const char* call, const struct weft_hook_process* process) {
  (void)call;
  rank = process->rank;
}

static void call_end(const struct weft_hook_call* call) {
  const long long milliseconds = (call->ended - call->began) / 1000000;
  if (milliseconds < threshold) return;
  char line[128];
  snprintf(line, sizeof line, "rank %d spent %lld ms in %s", rank, milliseconds, call->name);
  weft->warn(weft, line);
}

static const struct weft_hook_calls calls = {.size = sizeof calls, .init_bottom = init_bottom, .call_end = call_end};

WEFT_PLUGIN_ENTRY(hook, host) {
  weft = host;
  threshold = host->setting_number(host, "milliseconds");
  return &calls;
}

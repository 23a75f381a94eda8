/* A collective plugin that announces itself and its setting, and leaves the planning to WEFT_TEST_PLANNER. */
#include <dlfcn.h>
#include <schemas/collective.h>
#include <stdio.h>
#include <stdlib.h>

static const struct weft_host* own_host;
static struct weft_host planner_host;

static int64_t planner_setting(const struct weft_host* host, const char* name) {
  char full_name[100];
  snprintf(full_name, sizeof full_name, "classic_%s", name);
  return host == &planner_host ? own_host->setting_number(own_host, full_name) : 0;
}

WEFT_PLUGIN_ENTRY(collective, host) {
  if (host->setting_number(host, "decline")) {
    host->explain_failure(host, "it was told to");
    return NULL;
  }
  Dl_info self;
  char message[4096];
  dladdr(&own_host, &self);
  snprintf(message, sizeof message, "started %s with piece %lld", self.dli_fname,
           (long long)host->setting_number(host, "piece"));
  host->warn(host, message);

  own_host = host;
  planner_host = *host;
  planner_host.setting_number = planner_setting;
  return ((weft_plugin_entry*)dlsym(dlopen(getenv("WEFT_TEST_PLANNER"), RTLD_NOW), "weft_collective_v1"))(
      &planner_host);
}

/* A transport that does what the variable TROUBLE says, and is otherwise the one in the library that CARRIER names. */
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "schemas/transport.h"

static const struct weft_transport_calls* carrier;

static int is_told(const char* trouble) { return getenv("TROUBLE") != NULL && strcmp(getenv("TROUBLE"), trouble) == 0; }

static void crash(void) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  raise(SIGSEGV);
}

__attribute__((constructor)) static void load(void) {
  if (is_told("crash_loading")) crash();
  if (is_told("set_variable")) setenv("SET_BY_PLUGIN", "1", 1);
}

static struct weft_transport* open_transport(const struct weft_transport_setup* setup) {
  if (is_told("crash_opening")) crash();
  if (is_told("exit")) exit(0);
  while (is_told("hang")) pause();
  return carrier->open(setup);
}

static enum weft_outcome post(struct weft_lane* lane, struct weft_peer peer, const struct weft_frame* frame) {
  if (is_told("crash_posting")) crash();
  return carrier->post(lane, peer, frame);
}

WEFT_PLUGIN_ENTRY(transport, host) {
  static struct weft_transport_calls calls;
  if (getenv("CARRIER") == NULL || is_told("decline")) {
    host->explain_failure(host, "it has no carrier");
    return NULL;
  }
  weft_plugin_entry* entry = (weft_plugin_entry*)dlsym(dlopen(getenv("CARRIER"), RTLD_NOW), "weft_transport_v1");
  carrier = entry(host);
  calls = *carrier;
  calls.open = open_transport;
  calls.post = post;
  return &calls;
}

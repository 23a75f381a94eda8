/* What every kind of plugin has in common: its one exported symbol, and the services that its host passes in. */
#ifndef WEFT_PLUGIN_H
#define WEFT_PLUGIN_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#define WEFT_PLUGIN_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define WEFT_PLUGIN_EXPORT __attribute__((visibility("default")))
#endif

/* The `abi_version` of a descriptor, and the number that ends the exported symbol. */
#define WEFT_PLUGIN_ABI_VERSION 1

/* Valid for as long as the plugin is loaded. Any thread may call any service. */
struct weft_host {
  /* The size of this table as the host knows it. Services are only ever appended. */
  uint64_t size;

  /* The value of a setting: one of the plugin's own by the name in its descriptor, or else any by its full name.
     Flags are 0 or 1. A name that no setting has gives 0 and "". Values never change while the plugin is loaded. */
  int64_t (*setting_number)(const struct weft_host* host, const char* name);
  const char* (*setting_text)(const struct weft_host* host, const char* name);

  /* Prints one line on the standard error, after the plugin's name. */
  void (*warn)(const struct weft_host* host, const char* message);
  /* Says why the call that the host is making on this thread is about to fail. The host copies the text. */
  void (*explain_failure)(const struct weft_host* host, const char* message);

  /* A further table of services, by the name that its header gives; null if this host has none by that name. */
  const void* (*services)(const struct weft_host* host, const char* name);

  /* Makes the call with the descriptor's `environment` shown, for a library that reads a variable only after opening.
   */
  void (*with_environment)(const struct weft_host* host, void (*call)(void* argument), void* argument);
};

/* Called once, after loading. Returns the table of calls that the kind's header defines, or null if the plugin cannot
   work here. */
typedef const void* weft_plugin_entry(const struct weft_host* host);

/* Begins the definition of the entry: WEFT_PLUGIN_ENTRY(collective, host) { return &my_calls; } */
#define WEFT_PLUGIN_ENTRY(kind, host) WEFT_PLUGIN_EXPORT const void* weft_##kind##_v1(const struct weft_host* host)

#ifdef __cplusplus
}
#endif

#endif

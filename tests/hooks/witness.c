/* A hook that prints all that it is told, a line for each, after its label. */
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "schemas/hook.h"

static const char* label;

static void say(const char* format, ...) {
  char line[1024];
  int length = snprintf(line, sizeof line, "%s ", label);
  va_list arguments;
  va_start(arguments, format);
  length += vsnprintf(line + length, sizeof line - length - 1, format, arguments);
  va_end(arguments);
  line[length++] = '\n';
  if (write(STDOUT_FILENO, line, length) != length) _exit(3);
}

static void init_top(const char* call, int64_t began) { say("top %s%s", call, began > 0 ? "" : " at no time"); }
static void init_phase(const char* name, int64_t began, int64_t ended) {
  say("phase %s%s", name, began <= ended ? "" : " backwards");
}
static void init_bottom(const char* call, const struct weft_hook_process* process) {
  say("bottom %s %d of %d", call, process->rank, process->size);
}
static void init_error(const char* call, int error_class, const char* text) {
  say("error %s %d %s", call, error_class, text);
}
static void finalize_top(const char* call) { say("top %s", call); }
static void finalize_bottom(const char* call) { say("bottom %s", call); }

static void call_begin(const struct weft_hook_call* call) {
  if (strcmp(call->name, "MPI_Send") != 0) return say("begin %s depth %d", call->name, call->depth);
  say("begin MPI_Send(%s) %d arguments, tag %d, peer %d, %d bytes", call->parameters, call->argument_count,
      (int)call->arguments[4], call->peer, (int)call->bytes);
}
static void call_end(const struct weft_hook_call* call) { say("end %s %d", call->name, call->result); }

static struct weft_hook_calls calls = {sizeof calls, init_top,        init_phase, init_bottom, init_error,
                                       finalize_top, finalize_bottom, call_begin, call_end};

WEFT_PLUGIN_ENTRY(hook, host) {
  label = host->setting_text(host, "label");
  if (host->setting_number(host, "early") != 0) calls.size = offsetof(struct weft_hook_calls, init_phase);
  if (host->setting_number(host, "decline") == 0) return &calls;
  host->explain_failure(host, "it was told to");
  return NULL;
}

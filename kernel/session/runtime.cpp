#include "kernel/session/runtime.hpp"

#include <atomic>
#include <mutex>

#include "kernel/checking/collectives.hpp"
#include "kernel/checking/leaks.hpp"
#include "kernel/control/job.hpp"
#include "kernel/control/loader.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/control/steering.hpp"
#include "kernel/datatype/datatype.hpp"
#include "kernel/dynamic/port.hpp"
#include "kernel/dynamic/service_names.hpp"
#include "kernel/error/handler.hpp"
#include "kernel/group/group.hpp"
#include "kernel/hook/life.hpp"
#include "kernel/memory/whereabouts.hpp"
#include "kernel/messaging/messaging.hpp"
#include "kernel/reduction/reduction.hpp"
#include "kernel/schedule/engagement.hpp"
#include "kernel/tool/events.hpp"
#include "kernel/window/window.hpp"

namespace weft {
namespace {

constinit std::mutex transition;
constinit std::atomic<int> holders = 0;

Result<> start() {
  WEFT_TRY(load_settings());
  WEFT_TRY(check_transport_setting());
  WEFT_TRY(check_initial_error_handler());
  const Job* job = WEFT_TRY(join_job());
  keep_loader_from_children();
  end_phase("join");
  predefine_datatypes();
  predefine_reductions();
  watch_for_drivers();
  empty_group();
  end_phase("datatypes");
  WEFT_TRY(start_messaging(*job));
  end_phase("messaging");
  obtain_transport(*job);
  report_in_use(true);
  end_phase("transport");
  return {};
}

}  // namespace

Result<> hold_runtime() {
  const std::lock_guard lock(transition);
  if (holders == 0) WEFT_TRY(start());
  ++holders;
  return {};
}

void release_runtime() {
  deliver_events(MPI_T_CB_REQUIRE_NONE);
  const std::lock_guard lock(transition);
  if (holders == 1) conclude_hooks_at_last();
  if (--holders > 0) return;
  if (settings().check) {
    finish_comparing();
    list_leaked_requests();
  }
  finish_engaging();
  abandon_broken_windows();
  unpublish_services();
  close_named_ports();
  stop_messaging();
  report_in_use(false);
}

bool runtime_held() { return holders > 0; }

Result<> check_runtime_held() {
  if (runtime_held()) return {};
  return fail(MPI_ERR_OTHER, "this call must come between MPI_Init and MPI_Finalize, or within a session");
}

}  // namespace weft

kernel_sources += files(
  'collectives.cpp', 'device_accord.cpp', 'device_run.cpp', 'device_spaces.cpp', 'engagement.cpp', 'engaging.cpp',
  'inquiry.cpp', 'plan.cpp', 'plan_cache.cpp', 'plan_run.cpp', 'planner.cpp', 'schedule.cpp', 'selection.cpp',
  'series.cpp', 'team.cpp',
)

kernel_sources += files('collectives.cpp', 'plan.cpp', 'plan_cache.cpp', 'plan_run.cpp', 'planner.cpp',
  'schedule.cpp')

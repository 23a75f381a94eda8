kernel_sources += files('collectives.cpp', 'inquiry.cpp', 'plan.cpp', 'plan_cache.cpp',
  'plan_run.cpp', 'planner.cpp', 'schedule.cpp')
kernel_sources += files('engagement.cpp', 'engaging.cpp', 'selection.cpp', 'series.cpp', 'team.cpp')
kernel_sources += files('device_accord.cpp', 'device_run.cpp', 'device_spaces.cpp')

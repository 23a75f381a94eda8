kernel_sources += files('collectives.cpp', 'plan.cpp', 'plan_cache.cpp', 'planner.cpp', 'schedule.cpp')

kernel_sources += files(
  'escort.cpp', 'generalized.cpp', 'life_cycle.cpp', 'operation.cpp', 'persistent.cpp', 'pool.cpp', 'request.cpp',
)

kernel_sources += files('generalized.cpp', 'life_cycle.cpp', 'operation.cpp', 'persistent.cpp', 'pool.cpp', 'request.cpp')
kernel_sources += files('escort.cpp')

kernel_sources += files('process_set.cpp', 'runtime.cpp', 'session.cpp', 'world.cpp')

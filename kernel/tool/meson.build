kernel_sources += files('events.cpp', 'observation.cpp', 'variables.cpp')

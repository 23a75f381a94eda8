kernel_sources += files('broker.cpp', 'parent.cpp', 'port.cpp', 'service_names.cpp', 'spawn.cpp')

kernel_sources += files('collectives.cpp', 'leaks.cpp', 'messages.cpp', 'type_print.cpp')

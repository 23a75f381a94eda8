kernel_sources += files('check.cpp', 'info.cpp', 'raise.cpp')

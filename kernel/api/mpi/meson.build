kernel_sources += files('check.cpp', 'info.cpp', 'raise.cpp')
kernel_sources += files('tool.cpp')

kernel_sources += files('algebra.cpp', 'group.cpp')

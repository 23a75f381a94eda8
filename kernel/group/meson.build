kernel_sources += files('group.cpp')

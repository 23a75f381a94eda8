kernel_sources += files('failure.cpp')

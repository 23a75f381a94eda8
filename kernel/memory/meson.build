kernel_sources += files('free_space.cpp', 'heap.cpp')

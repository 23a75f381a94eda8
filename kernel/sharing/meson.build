kernel_sources += files('neighbour.cpp', 'services.cpp', 'shared_segment.cpp')

kernel_sources += files('epochs.cpp', 'window.cpp', 'window_hints.cpp')

kernel_sources += files('classes.cpp', 'codes.cpp', 'failure.cpp', 'handler.cpp', 'scope.cpp')

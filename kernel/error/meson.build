kernel_sources += files('failure.cpp', 'handler.cpp', 'scope.cpp')

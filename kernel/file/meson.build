kernel_sources += files('access.cpp', 'conversion.cpp', 'file.cpp', 'representation.cpp', 'types_in_file.cpp')

kernel_sources += files('check.cpp', 'info.cpp', 'raise.cpp')
kernel_sources += files('tool.cpp')
kernel_sources += files('buffer.cpp', 'completion.cpp', 'point_to_point.cpp', 'request.cpp', 'status.cpp')
kernel_sources += files('datatype.cpp', 'datatype_arrays.cpp', 'datatype_constructors.cpp', 'pack.cpp', 'reduction.cpp')

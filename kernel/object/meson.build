kernel_sources += files('attributes.cpp', 'boxed_integer.cpp', 'handle_table.cpp', 'info.cpp', 'name.cpp')

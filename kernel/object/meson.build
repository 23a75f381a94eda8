kernel_sources += files('attributes.cpp', 'handle_table.cpp', 'info.cpp', 'name.cpp')

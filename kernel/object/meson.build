kernel_sources += files('handle_table.cpp')

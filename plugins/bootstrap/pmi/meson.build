plugin_sources = files('connection.cpp', 'dialect.cpp', 'plugin.cpp', '../process_mapping.cpp')
plugin_dependencies = [fmt, ipc, private_runtime]

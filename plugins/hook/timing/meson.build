plugin_sources = files('plugin.cpp', 'summary.cpp')
plugin_dependencies = [ipc, fmt, private_runtime]

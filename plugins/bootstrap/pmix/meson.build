plugin_sources = files('plugin.cpp', '../process_mapping.cpp')
plugin_dependencies = [dependency('pmix', include_type: 'system', required: plugin_option), fmt, private_runtime]

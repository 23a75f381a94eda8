plugin_dependencies = [dependency('ucx', version: '>=1.13', required: plugin_option),
  dependency('ucx-uct', required: plugin_option), dependency('libsodium', required: plugin_option), fabric_parts]
plugin_sources = files('devices.cpp', 'plugin.cpp', 'worker.cpp')

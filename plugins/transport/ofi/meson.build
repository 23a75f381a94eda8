plugin_dependencies = [dependency('libfabric', version: '>=1.17', required: plugin_option),
  dependency('libsodium', required: plugin_option), dependency('dl'), fabric_parts]
plugin_sources = files('domain.cpp', 'operations.cpp', 'plugin.cpp', 'port.cpp', 'provider.cpp')

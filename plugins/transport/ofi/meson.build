libfabric = dependency('libfabric', version: '>=1.17', required: plugin_option)
plugin_dependencies = [libfabric, dependency('libsodium', required: plugin_option), dependency('dl'), fabric_parts]
plugin_sources = files('domain.cpp', 'operations.cpp', 'plugin.cpp', 'port.cpp', 'provider.cpp')
# From 1.20 rxm cannot receive in place, and cuts what does not fit its buffers. It then serves TCP only if it is named.
if libfabric.found() and libfabric.version().version_compare('>=1.20')
  plugin_descriptor_edit = 's/RXM_BUFFER_SIZE=1024/RXM_BUFFER_SIZE=20480/'
endif

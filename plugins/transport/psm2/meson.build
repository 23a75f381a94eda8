psm2 = meson.get_compiler('cpp').find_library('psm2', has_headers: 'psm2_mq.h', required: plugin_option)
plugin_dependencies = [psm2, dependency('libsodium', required: plugin_option), fabric_parts]
plugin_sources = files('hub.cpp', 'plugin.cpp')

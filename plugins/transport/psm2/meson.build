psm2 = meson.get_compiler('cpp').find_library('psm2', has_headers: 'psm2_mq.h', required: plugin_option)
if not psm2.found()
  # Only this kind of answer has a name, for the summary.
  psm2 = dependency('libpsm2', method: 'pkg-config', required: false)
endif
plugin_dependencies = [psm2, dependency('libsodium', required: plugin_option), fabric_parts]
plugin_sources = files('hub.cpp', 'plugin.cpp')

sodium = dependency('libsodium', required: plugin_option)
plugin_dependencies = [sodium]
if not sodium.found()
  subdir_done()
endif

# A library of its own, so that the readers can be tested without a network.
tcp_parts = declare_dependency(dependencies: [sodium, fmt, ipc], link_with: static_library('tcp-parts',
  files('address.cpp', 'connecting.cpp', 'frame_reader.cpp', 'frame_writer.cpp', 'handshake.cpp', 'head_pages.cpp',
    'interfaces.cpp', 'lane.cpp', 'lender.cpp', 'sockets.cpp'),
  dependencies: [schemas, sodium, fmt], pic: true, gnu_symbol_visibility: 'inlineshidden',
  cpp_pch: precompiled['standard']))

plugin_sources = files('plugin.cpp')
plugin_dependencies += tcp_parts

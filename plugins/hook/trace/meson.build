perfetto_protocol = custom_target(input: 'perfetto.proto', output: ['perfetto.pb-c.c', 'perfetto.pb-c.h'],
  command: [protoc, '--proto_path', meson.current_source_dir(), '--c_out', '@OUTDIR@', 'perfetto.proto'])
plugin_sources = files('clocks.cpp', 'picture.cpp', 'plugin.cpp', 'recorder.cpp', 'report.cpp', 'timeline.cpp')
plugin_dependencies = [ipc, fmt, private_runtime, declare_dependency(sources: perfetto_protocol[1], dependencies: protobuf_c,
  link_with: static_library('weft-protocol-perfetto', perfetto_protocol, dependencies: protobuf_c, pic: true))]

subdir('api')
subdir('abi')
schemas = declare_dependency(sources: mpi_header, include_directories: [root, include_directories('.', 'api')])

# protocols[NAME] is the C code for NAME.proto, included as "schemas/NAME.pb-c.h". It is linked statically, so that it
# cannot clash with a protobuf that the user's program brings.
protoc = find_program('protoc')
protobuf_c = dependency('libprotobuf-c', static: true)
schema_directory = meson.current_source_dir()
protocols = {}
foreach name, imports : {
  'account': [],
  'agent': [],
  'descriptor': [],
  'handover': [],
  'tree': ['agent'],
}
  imported = [protobuf_c]
  foreach other : imports
    imported += protocols[other]
  endforeach
  generated = custom_target(input: name + '.proto', output: [name + '.pb-c.c', name + '.pb-c.h'],
    command: [protoc, '--proto_path', schema_directory, '--c_out', '@OUTDIR@', name + '.proto'])
  code = static_library('weft-protocol-' + name, generated, dependencies: imported, pic: true)
  protocols += {name: declare_dependency(sources: generated[1], link_with: code, dependencies: imported,
    include_directories: root)}
endforeach

install_headers('active_messages.h', 'bootstrap.h', 'collective.h', 'datatypes.h', 'descriptor.proto', 'device_mover.h',
  'distribution.hpp', 'flat_type.hpp', 'heap.h', 'hook.h', 'io.h', 'memory.h', 'mover.h', 'node_block.h', 'onesided.h',
  'operators.hpp', 'plugin.h', 'portable.hpp', 'remote_memory.h', 'sharing.h', 'teams.h', 'transport.h',
  subdir: 'weft/schemas')

# The parts of an installed tree find each other by relative paths, so that it can be moved.
to_prefix = {}
foreach folder : ['bindir', 'datadir', 'libdir', 'libexecdir']
  way = get_option(folder).startswith('/') ? [get_option('prefix')] : []
  foreach step : way.length() == 0 ? get_option(folder).split('/') : []
    way += '..'
  endforeach
  to_prefix += {folder: '/'.join(way)}
endforeach
layout = configuration_data()
layout.set_quoted('WEFT_LIBRARY_TO_SETTINGS', to_prefix['libdir'] / get_option('sysconfdir'))
layout.set_quoted('WEFT_PROGRAMS_TO_LIBRARIES', to_prefix['bindir'] / get_option('libdir'))
layout.set_quoted('WEFT_PROGRAMS_TO_HEADERS', to_prefix['bindir'] / get_option('includedir'))
layout.set_quoted('WEFT_PROGRAMS_TO_HELPERS', to_prefix['bindir'] / get_option('libexecdir') / 'weft')
layout.set_quoted('WEFT_LIBRARY_TO_HELPERS', to_prefix['libdir'] / get_option('libexecdir') / 'weft')
layout.set_quoted('WEFT_LIBRARY_TO_PROGRAMS', to_prefix['libdir'] / get_option('bindir'))
configure_file(output: 'layout.h', configuration: layout)

if with_shmem
  subdir('shmem')
endif

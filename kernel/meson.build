kernel_sources = []
kernel_private = []  # dependencies that the kernel's headers do not show
kernel_public = [schemas, boost, fmt, threads]
# A vector load of fields that were just stored one by one waits for every earlier store, a message's among them.
scalar_moves = meson.get_compiler('cpp').get_supported_arguments('-fno-tree-slp-vectorize')

subdir('error')
subdir('object')
subdir('control')
subdir('host')
subdir('group')
subdir('datatype')
subdir('reduction')
subdir('request')
subdir('link')
subdir('messaging')
subdir('memory')
subdir('sharing')
subdir('guest')
subdir('partitioned')
subdir('schedule')
subdir('communicator')
subdir('recovery')
subdir('file')
subdir('offer')
subdir('dynamic')
subdir('session')
subdir('window')
subdir('tool')
subdir('diagnosis')
subdir('checking')
subdir('hook')
subdir('api/mpi')

kernel_symbols = configure_file(input: 'symbols.map.in', output: 'symbols.map',
  configuration: {'version': meson.project_version()})
# Never unloaded: its state outlives a session, and threads hold exit handlers in it.
kernel_library = shared_library('weft-kernel', kernel_sources,
  dependencies: kernel_public + kernel_private + [ipc, private_runtime],
  link_args: ['-Wl,--version-script=@0@/symbols.map'.format(meson.current_build_dir()), '-Wl,-Bsymbolic', '-Wl,-z,nodelete'],
  # Shortcuts need some of its few thread-local bytes in the static block, and that puts them all there.
  cpp_args: [scalar_moves, '-ftls-model=initial-exec'],
  cpp_pch: precompiled['kernel'],
  link_depends: kernel_symbols,
  install: true)
kernel = declare_dependency(link_with: kernel_library, dependencies: kernel_public)

library_marker = shared_module('weft-marker', library_marker_source, override_options: ['b_sanitize=none'], link_args: '-nostdlib',
  install: true, install_tag: 'runtime')

subdir('api')
subdir('api/fortran')

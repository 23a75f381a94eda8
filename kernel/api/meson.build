wrapper_names = []
foreach topic : api_topics
  wrapper_names += topic + '.cpp'
endforeach
wrappers = custom_target('wrappers', output: wrapper_names,
  command: [binding_generator, 'wrappers', api_table, '@OUTDIR@'], env: binding_environment, depend_files: binding_inputs)

# The library of each ABI links these.
wrapper_objects = static_library('weft-wrappers', wrappers, 'c/wrapper.cpp',
  dependencies: kernel,
  # GCC would have each alias repeat what it has found out about the function.
  cpp_args: [scalar_moves, meson.get_compiler('cpp').get_supported_arguments('-Wno-missing-attributes')],
  cpp_pch: precompiled['kernel'],
  pic: true)

mpi_symbols = meson.current_source_dir() / 'c' / 'symbols.map'
mpi_library = shared_library('mpi_abi', 'c/standard_abi.cpp',
  link_whole: wrapper_objects,
  dependencies: [kernel, private_runtime],
  link_args: '-Wl,--version-script=' + mpi_symbols,
  link_depends: mpi_symbols,
  soversion: '1',
  install: true,
  install_rpath: '$ORIGIN')
install_symlink('libmpi.so', pointing_to: 'libmpi_abi.so.1', install_dir: get_option('libdir'), install_tag: 'devel')

# What a user's program sees: mpi.h and the library.
mpi = declare_dependency(sources: mpi_header, link_with: mpi_library, include_directories: mpi_include)

subdir('abi')
if with_shmem
  subdir('shmem')
endif

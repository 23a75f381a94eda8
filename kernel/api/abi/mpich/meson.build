abi_soversion = '12'
cxx_name = 'mpicxx'

cxx_methods = custom_target(output: ['methods.hpp', 'methods.cpp'],
  command: [abi_generator, 'cxx', api_table, abi_table / abi, '@OUTDIR@'], kwargs: abi_generation)
translation = custom_target(output: ['dialect.hpp', 'calls.cpp', 'symbols.c'],
  command: [abi_generator, 'library', api_table, abi_table / abi, '@OUTDIR@'], kwargs: abi_generation)
abi_library = shared_library('mpi', translation, abi_sources,
  soversion: abi_soversion,
  link_whole: [wrapper_objects, abi_lengths, abi_additions],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'symbols.map',
  link_depends: 'symbols.map',
  install_dir: abi_folder,
  kwargs: abi_linking)

# Debian's names.
install_symlink('libmpichcxx.so.12', pointing_to: 'libmpicxx.so.12', install_dir: abi_folder, install_tag: 'abi-mpich')
install_symlink('libmpich.so.12', pointing_to: 'libmpi.so.12', install_dir: abi_folder, install_tag: 'abi-mpich')
# What mpiexec tells mpi4py to load. See tools/loader.
install_symlink('libmpi.so', pointing_to: 'mpich/libmpi.so.12', install_dir: abi_home, install_tag: 'abi-mpich')

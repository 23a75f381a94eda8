wrapper = static_library('weft-wrapper', 'wrapper.cpp', dependencies: location)
gnu = meson.get_compiler('c').get_id() == 'gcc'
compiler_wrappers = {
  'mpicc': {'compiler': gnu ? 'gcc' : 'cc', 'aliases': [], 'tag': 'devel'},
  'mpicxx': {'compiler': gnu ? 'g++' : 'c++', 'aliases': ['mpic++', 'mpiCC'], 'tag': 'devel'},
}
pkgconfig_files = {'mpi': {}, 'mpi-c': {}, 'mpi-cxx': {}, 'weft-plugin': {}}
if has_fortran
  # Another version may not read the modules.
  compiler_wrappers += {
    'mpifort': {'compiler': import('fs').name(fortran.cmd_array()[-1]), 'aliases': ['mpif77', 'mpif90'],
      'tag': 'fortran-devel'},
  }
  pkgconfig_files += {'mpi-fort': {'libraries': '-lweft-fortran -lmpi_abi', 'tag': 'fortran-devel'}}
endif
if with_shmem
  compiler_wrappers += {
    'oshcc': compiler_wrappers['mpicc'] + {'tag': 'shmem-devel'},
    'oshcxx': compiler_wrappers['mpicxx'] + {'aliases': ['oshc++', 'oshCC'], 'tag': 'shmem-devel'},
  }
  foreach name : ['oshmem', 'oshmem-c', 'oshmem-cxx']
    pkgconfig_files += {name: {'interface': 'OpenSHMEM 1.5', 'libraries': '-lweft-shmem', 'tag': 'shmem-devel'}}
  endforeach
  install_symlink('oshrun', pointing_to: 'mpiexec', install_dir: get_option('bindir'), install_tag: 'shmem')
endif

foreach name, traits : compiler_wrappers
  executable(name, name + '.cpp', cpp_args: '-DWEFT_COMPILER="@0@"'.format(traits['compiler']),
    include_directories: root, link_with: wrapper, install: true, install_tag: traits['tag'])
  foreach alias : traits['aliases']
    install_symlink(alias, pointing_to: name, install_dir: get_option('bindir'), install_tag: traits['tag'])
  endforeach
endforeach

foreach name, traits : pkgconfig_files
  configure_file(input: name == 'weft-plugin' ? name + '.pc.in' : 'mpi.pc.in', output: name + '.pc',
    configuration: {
      'name': name,
      'version': meson.project_version(),
      'prefix': '${pcfiledir}/..' / to_prefix['libdir'],
      'includedir': '${prefix}' / get_option('includedir'),
      'libdir': '${prefix}' / get_option('libdir'),
      'interface': traits.get('interface', 'MPI 5.0'),
      'libraries': traits.get('libraries', '-lmpi_abi'),
    },
    install_dir: get_option('libdir') / 'pkgconfig', install_tag: traits.get('tag', 'devel'))
endforeach

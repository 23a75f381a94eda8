wrapper = static_library('weft-wrapper', 'wrapper.cpp', dependencies: location)
gnu = meson.get_compiler('c').get_id() == 'gcc'
foreach name, compiler : {'mpicc': gnu ? 'gcc' : 'cc', 'mpicxx': gnu ? 'g++' : 'c++'}
  executable(name, name + '.cpp', cpp_args: '-DWEFT_COMPILER="@0@"'.format(compiler),
    include_directories: root, link_with: wrapper, install: true)
endforeach
foreach alias : ['mpic++', 'mpiCC']
  install_symlink(alias, pointing_to: 'mpicxx', install_dir: get_option('bindir'))
endforeach

foreach name, template : {'mpi': 'mpi', 'mpi-c': 'mpi', 'mpi-cxx': 'mpi', 'weft-plugin': 'weft-plugin'}
  configure_file(input: template + '.pc.in', output: name + '.pc',
    configuration: {
      'name': name,
      'version': meson.project_version(),
      'prefix': '${pcfiledir}/..' / to_prefix['libdir'],
      'includedir': '${prefix}' / get_option('includedir'),
      'libdir': '${prefix}' / get_option('libdir'),
    },
    install_dir: get_option('libdir') / 'pkgconfig')
endforeach

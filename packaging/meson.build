configure_file(input: 'modulefile.in', output: 'weft',
  configuration: {
    'version': meson.project_version(),
    'to_prefix': '../../..' / to_prefix['datadir'],
    'bindir': get_option('bindir'),
    'libdir': get_option('libdir'),
  },
  install_dir: get_option('datadir') / 'weft/modulefiles/mpi', install_tag: 'tools')

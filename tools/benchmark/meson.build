executable('weft-benchmark', 'benchmark.c', dependencies: mpi,
  install: true, install_tag: 'tools', install_dir: get_option('libexecdir') / 'weft',
  install_rpath: '$ORIGIN/..' / to_prefix['libexecdir'] / get_option('libdir'))
install_data('benchmark.c', install_dir: get_option('datadir') / 'weft', install_tag: 'tools')

# Nothing in it is worth optimising, and CLI11 takes three times as long to compile when it is.
executable('weft', 'bench.cpp', 'check.cpp', 'info.cpp', 'main.cpp',
  dependencies: [kernel, ipc, location, dependency('CLI11'), dependency('tomlplusplus')],
  override_options: ['optimization=0'],
  install: true, install_rpath: '$ORIGIN' / to_prefix['bindir'] / get_option('libdir'))

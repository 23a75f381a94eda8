shmem_symbols = meson.current_source_dir() / 'symbols.map'
# Never unloaded: it leaves handlers for exit and fork.
shmem_library = shared_library('weft-shmem',
  custom_target(output: 'functions.cpp', kwargs: shmem_generation),
  files('access.cpp', 'atomics.cpp', 'collectives.cpp', 'environment.cpp', 'globals.cpp', 'heap.cpp', 'image.cpp',
    'locks.cpp', 'setup.cpp', 'space.cpp', 'teams.cpp', 'waiting.cpp'),
  dependencies: [kernel, ipc, private_runtime],
  cpp_args: scalar_moves,
  cpp_pch: precompiled['kernel'],
  link_args: ['-Wl,--version-script=' + shmem_symbols, '-Wl,-z,nodelete'],
  link_depends: shmem_symbols,
  soversion: '1',
  install: true,
  install_rpath: '$ORIGIN',
  install_tag: 'shmem')

# What a user's program sees.
shmem = declare_dependency(sources: shmem_headers, link_with: shmem_library, include_directories: shmem_include)

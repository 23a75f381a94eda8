executable('weft-agent', 'main.cpp', dependencies: [mpiexec_parts, protocols['handover'], private_runtime],
  link_args: ['-static-libstdc++', '-static-libgcc'], install: true, install_dir: get_option('libexecdir') / 'weft')

plugins += executable('weft-broker', 'door.cpp', 'main.cpp', 'names.cpp', 'spawn.cpp',
  dependencies: [mpiexec_parts, private_runtime], link_args: ['-static-libstdc++', '-static-libgcc'],
  install: true, install_dir: get_option('libexecdir') / 'weft')

# Where the kernel of the build tree looks for them.
foreach program : ['broker/weft-broker', 'mpiexec/mpiexec']
  run_command('ln', '-sfn', '../../tools' / program, meson.project_build_root() / 'kernel/weft' / program.split('/')[1],
    check: true)
endforeach

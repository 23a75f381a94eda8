sidecar = executable('weft-sidecar', 'ferry.cpp', 'host.cpp', 'loop.cpp', 'main.cpp', 'planning.cpp',
  dependencies: [ipc, dependency('dl')],
  install: true, install_dir: get_option('libexecdir') / 'weft')
plugins += sidecar

# Where the kernel of the build tree looks for it.
run_command('ln', '-sfn', '../../tools/sidecar/weft-sidecar', meson.project_build_root() / 'kernel/weft/weft-sidecar',
  check: true)

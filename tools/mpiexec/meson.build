mpiexec_dependencies = [ipc, hwloc, location, protocols['tree'], fmt]
mpiexec_library = static_library('weft-mpiexec',
  files(
    'address_book.cpp', 'agent.cpp', 'console.cpp', 'cpu_quota.cpp', 'cpu_set.cpp', 'destination.cpp', 'event_loop.cpp',
    'failure.cpp', 'generation.cpp', 'guardian.cpp', 'hardware.cpp', 'hosts.cpp', 'line.cpp', 'line_merger.cpp',
    'open_files.cpp', 'options.cpp', 'output.cpp', 'placement.cpp', 'placement_rule.cpp', 'plan.cpp',
    'process_tree.cpp', 'program.cpp', 'rank.cpp', 'roster.cpp', 'server.cpp', 'settings.cpp', 'spawn.cpp',
    'status.cpp', 'swapper.cpp', 'text.cpp',
  ),
  dependencies: mpiexec_dependencies)
mpiexec_parts = declare_dependency(link_with: mpiexec_library, dependencies: mpiexec_dependencies)

mpiexec = executable('mpiexec', 'main.cpp', dependencies: [mpiexec_parts, private_runtime],
  link_args: ['-static-libstdc++', '-static-libgcc'], install: true)
install_symlink('mpirun', pointing_to: 'mpiexec', install_dir: get_option('bindir'))

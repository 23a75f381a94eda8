# A private libsodium costs a job of one host nothing to load.
mpiexec_dependencies = [ipc, hwloc, location, protocols['account'], protocols['tree'], fmt, dependency('libsodium', static: true)]
mpiexec_library = static_library('weft-mpiexec',
  files(
    'abi.cpp', 'executable.cpp',
    'address_book.cpp', 'addresses.cpp', 'agent.cpp', 'allocation.cpp', 'attached.cpp', 'briefing.cpp', 'card.cpp',
    'census.cpp', 'channel.cpp', 'console.cpp', 'cpu_quota.cpp', 'cpu_set.cpp', 'crew.cpp', 'destination.cpp',
    'dial.cpp', 'director.cpp', 'event_loop.cpp', 'failure.cpp', 'gate.cpp', 'generation.cpp', 'guardian.cpp',
    'handshake.cpp', 'hardware.cpp', 'hosts.cpp', 'input.cpp', 'job_shape.cpp', 'key.cpp', 'line.cpp',
    'line_merger.cpp', 'mapping.cpp', 'node_layout.cpp', 'open_files.cpp', 'options.cpp', 'output.cpp', 'placement.cpp',
    'placement_rule.cpp', 'plan.cpp', 'process_tree.cpp', 'program.cpp', 'rank.cpp', 'reception.cpp', 'recipient.cpp',
    'recruiter.cpp', 'remote_shell.cpp', 'roster.cpp', 'server.cpp', 'settings.cpp', 'spawn.cpp', 'status.cpp',
    'swapper.cpp', 'tcp.cpp', 'text.cpp', 'tree.cpp', 'verdict.cpp', 'wire.cpp',
    'gate_settings.cpp', 'listener.cpp',
    'herald.cpp', 'vigil.cpp',
    'swapper.cpp',
    'collective_swapper.cpp', 'swapping.cpp',
    'accounts.cpp', 'findings.cpp', 'phrases.cpp', 'sentinel.cpp', 'source_lines.cpp', 'wait_graph.cpp',
    'wait_report.cpp', 'wait_report_text.cpp',
    'tcp.cpp', 'text.cpp', 'tree.cpp', 'verdict.cpp', 'wire.cpp',
  ),
  dependencies: mpiexec_dependencies, cpp_pch: precompiled['kernel'])
mpiexec_parts = declare_dependency(link_with: mpiexec_library, dependencies: mpiexec_dependencies)

mpiexec = executable('mpiexec', 'main.cpp', dependencies: [mpiexec_parts, private_runtime],
  link_args: ['-static-libstdc++', '-static-libgcc'], install: true, install_tag: 'tools')
install_symlink('mpirun', pointing_to: 'mpiexec', install_dir: get_option('bindir'), install_tag: 'tools')

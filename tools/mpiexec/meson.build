# A private libsodium costs a job of one host nothing to load.
mpiexec_dependencies = [ipc, hwloc, location, protocols['account'], protocols['tree'], fmt, dependency('libsodium', static: true)]
mpiexec_library = static_library('weft-mpiexec',
  files(
    'abi.cpp', 'accounts.cpp', 'address_book.cpp', 'addresses.cpp', 'agent.cpp', 'allocation.cpp', 'attached.cpp',
    'briefing.cpp', 'card.cpp', 'census.cpp', 'channel.cpp', 'collective_swapper.cpp', 'console.cpp', 'cpu_quota.cpp',
    'cpu_set.cpp', 'crew.cpp', 'destination.cpp', 'dial.cpp', 'director.cpp', 'event_loop.cpp', 'executable.cpp',
    'failure.cpp', 'findings.cpp', 'gate.cpp', 'gate_settings.cpp', 'generation.cpp', 'guardian.cpp', 'handshake.cpp',
    'hardware.cpp', 'herald.cpp', 'hosts.cpp', 'input.cpp', 'job_shape.cpp', 'key.cpp', 'line.cpp', 'line_merger.cpp',
    'listener.cpp', 'mapping.cpp', 'node_layout.cpp', 'open_files.cpp', 'options.cpp', 'output.cpp', 'phrases.cpp',
    'placement.cpp', 'placement_rule.cpp', 'plan.cpp', 'process_tree.cpp', 'program.cpp', 'rank.cpp', 'reception.cpp',
    'recipient.cpp', 'recruiter.cpp', 'remote_shell.cpp', 'roster.cpp', 'sentinel.cpp', 'server.cpp', 'settings.cpp',
    'source_lines.cpp', 'spawn.cpp', 'status.cpp', 'swapper.cpp', 'swapping.cpp', 'tcp.cpp', 'text.cpp', 'tree.cpp',
    'verdict.cpp', 'vigil.cpp', 'wait_graph.cpp', 'wait_report.cpp', 'wait_report_text.cpp', 'wire.cpp',
  ),
  dependencies: mpiexec_dependencies, cpp_pch: precompiled['kernel'])
mpiexec_parts = declare_dependency(link_with: mpiexec_library, dependencies: mpiexec_dependencies)

mpiexec = executable('mpiexec', 'main.cpp', dependencies: [mpiexec_parts, private_runtime],
  link_args: ['-static-libstdc++', '-static-libgcc'], install: true, install_tag: 'tools')
install_symlink('mpirun', pointing_to: 'mpiexec', install_dir: get_option('bindir'), install_tag: 'tools')

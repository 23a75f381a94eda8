# A private libsodium costs a job of one host nothing to load.
mpiexec_dependencies = [ipc, hwloc, location, protocols['account'], protocols['tree'], fmt, dependency('libsodium', static: true)]
mpiexec_library = static_library('weft-mpiexec',
  files(
    'agent.cpp', 'attached.cpp', 'event_loop.cpp', 'failure.cpp', 'text.cpp', 'verdict.cpp',
    'hangs/accounts.cpp', 'hangs/findings.cpp', 'hangs/phrases.cpp', 'hangs/sentinel.cpp', 'hangs/source_lines.cpp',
    'hangs/wait_graph.cpp', 'hangs/wait_report.cpp', 'hangs/wait_report_text.cpp',
    'members/address_book.cpp', 'members/census.cpp', 'members/director.cpp', 'members/generation.cpp',
    'members/herald.cpp', 'members/line.cpp', 'members/listener.cpp', 'members/recipient.cpp', 'members/roster.cpp',
    'members/server.cpp', 'members/status.cpp',
    'plan/abi.cpp', 'plan/allocation.cpp', 'plan/briefing.cpp', 'plan/cpu_quota.cpp', 'plan/cpu_set.cpp',
    'plan/executable.cpp', 'plan/hardware.cpp', 'plan/hosts.cpp', 'plan/job_shape.cpp', 'plan/mapping.cpp',
    'plan/node_layout.cpp', 'plan/options.cpp', 'plan/placement.cpp', 'plan/placement_rule.cpp', 'plan/plan.cpp',
    'plan/program.cpp', 'plan/settings.cpp',
    'processes/crew.cpp', 'processes/guardian.cpp', 'processes/open_files.cpp', 'processes/process_tree.cpp',
    'processes/rank.cpp', 'processes/spawn.cpp', 'processes/vigil.cpp',
    'streams/channel.cpp', 'streams/console.cpp', 'streams/destination.cpp', 'streams/input.cpp',
    'streams/line_merger.cpp', 'streams/output.cpp',
    'swaps/collective_swapper.cpp', 'swaps/swapper.cpp', 'swaps/swapping.cpp',
    'tree/addresses.cpp', 'tree/card.cpp', 'tree/dial.cpp', 'tree/gate.cpp', 'tree/gate_settings.cpp',
    'tree/handshake.cpp', 'tree/key.cpp', 'tree/reception.cpp', 'tree/recruiter.cpp', 'tree/remote_shell.cpp',
    'tree/tcp.cpp', 'tree/tree.cpp', 'tree/wire.cpp',
  ),
  dependencies: mpiexec_dependencies, cpp_pch: precompiled['kernel'])
mpiexec_parts = declare_dependency(link_with: mpiexec_library, dependencies: mpiexec_dependencies)

mpiexec = executable('mpiexec', 'main.cpp', dependencies: [mpiexec_parts, private_runtime],
  link_args: ['-static-libstdc++', '-static-libgcc'], install: true, install_tag: 'tools')
install_symlink('mpirun', pointing_to: 'mpiexec', install_dir: get_option('bindir'), install_tag: 'tools')

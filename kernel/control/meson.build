kernel_sources += files('installation.cpp', 'setting.cpp', 'setting_registry.cpp', 'setting_sources.cpp',
  'settings_file.cpp', 'warning.cpp', 'words.cpp')
kernel_private += dependency('tomlplusplus').partial_dependency(compile_args: true)

kernel_sources += files('job.cpp', 'lane_watch.cpp', 'launcher.cpp', 'program_output.cpp', 'steering.cpp', 'topology.cpp')
kernel_private += [protocols['agent'], hwloc.partial_dependency(compile_args: true), dependency('dl')]
kernel_sources += files('service.cpp')

kernel_sources += files('ancestry.cpp', 'direct_launch.cpp', 'own_agent.cpp')
kernel_private += protocols['handover']
kernel_sources += files('collective_orders.cpp')
kernel_sources += files('loader.cpp')

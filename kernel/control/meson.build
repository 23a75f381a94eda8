kernel_sources += files(
  'ancestry.cpp', 'collective_orders.cpp', 'direct_launch.cpp', 'installation.cpp', 'job.cpp', 'lane_watch.cpp',
  'launcher.cpp', 'loader.cpp', 'own_agent.cpp', 'program_output.cpp', 'service.cpp', 'setting.cpp',
  'setting_registry.cpp', 'setting_sources.cpp', 'settings_file.cpp', 'small_file.cpp', 'steering.cpp', 'topology.cpp',
  'warning.cpp', 'words.cpp',
)
kernel_private += dependency('tomlplusplus').partial_dependency(compile_args: true)

kernel_private += [protocols['agent'], hwloc.partial_dependency(compile_args: true), dependency('dl')]

kernel_private += protocols['handover']

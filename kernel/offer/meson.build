kernel_sources += files(
  'active_services.cpp', 'datatype_services.cpp', 'heap_services.cpp', 'plugin_team.cpp', 'remote_memory_services.cpp',
  'team_services.cpp',
)

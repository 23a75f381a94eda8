kernel_sources += files('datatype_services.cpp', 'plugin_team.cpp', 'team_services.cpp')
kernel_sources += files('active_services.cpp', 'heap_services.cpp', 'remote_memory_services.cpp')

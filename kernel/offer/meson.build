kernel_sources += files('datatype_services.cpp', 'plugin_team.cpp', 'team_services.cpp')

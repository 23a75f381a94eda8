kernel_sources += files('catalogue.cpp', 'environment.cpp', 'host.cpp', 'library.cpp', 'local_transport.cpp', 'plugin.cpp',
  'planner_sidecar.cpp', 'request.cpp', 'services.cpp', 'sidecar_port.cpp', 'sidecar_process.cpp', 'sidecar_transport.cpp', 'transport.cpp')
kernel_sources += files('kept_files.cpp')
kernel_private += protocols['descriptor']

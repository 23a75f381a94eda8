kernel_sources += files(
  'catalogue.cpp', 'environment.cpp', 'host.cpp', 'kept_files.cpp', 'library.cpp', 'local_transport.cpp',
  'planner_sidecar.cpp', 'plugin.cpp', 'request.cpp', 'services.cpp', 'sidecar_port.cpp', 'sidecar_process.cpp',
  'sidecar_transport.cpp', 'transport.cpp',
)
kernel_private += protocols['descriptor']

kernel_sources += files(
  'attribute.cpp', 'buffer.cpp', 'check.cpp', 'collective.cpp', 'collective_call.cpp', 'collective_neighbour.cpp',
  'collective_reduction.cpp', 'communicator.cpp', 'datatype.cpp', 'dynamic.cpp', 'environment.cpp', 'error.cpp',
  'file.cpp', 'group.cpp', 'info.cpp', 'pack.cpp', 'partitioned.cpp', 'point_to_point.cpp', 'raise.cpp', 'recovery.cpp',
  'reduction.cpp', 'request.cpp', 'session.cpp', 'status.cpp', 'tool.cpp', 'tool_category.cpp', 'tool_event.cpp',
  'tool_performance.cpp', 'topology.cpp', 'window.cpp', 'window_access.cpp', 'window_synchronization.cpp',
)

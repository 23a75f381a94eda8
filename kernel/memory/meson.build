kernel_sources += files(
  'conveyor.cpp', 'device.cpp', 'device_reduction.cpp', 'device_sharing.cpp', 'fork_copies.cpp', 'free_space.cpp',
  'heap.cpp', 'library_watch.cpp', 'whereabouts.cpp',
)
library_marker_source = files('marker.c')

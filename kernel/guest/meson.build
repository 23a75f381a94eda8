kernel_sources += files('circle.cpp', 'guest_book.cpp', 'guest_lane.cpp', 'guest_port.cpp', 'informants.cpp',
  'machine.cpp')

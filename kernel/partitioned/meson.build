kernel_sources += files('partitioned_receive.cpp', 'partitioned_send.cpp', 'stream.cpp')

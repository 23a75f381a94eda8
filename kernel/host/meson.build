kernel_sources += files('catalogue.cpp', 'host.cpp', 'plugin.cpp', 'services.cpp')
kernel_private += protocols['descriptor']

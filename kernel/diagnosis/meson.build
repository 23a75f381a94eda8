kernel_sources += files('account.cpp', 'call_site.cpp', 'doubts.cpp', 'lone_sentinel.cpp', 'needs.cpp', 'witness.cpp')
kernel_private += protocols['account']

kernel_sources += files('account.cpp', 'call_site.cpp', 'doubts.cpp', 'needs.cpp', 'witness.cpp')
kernel_private += protocols['account']

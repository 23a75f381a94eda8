kernel_sources += files('agreement.cpp', 'bulletin.cpp', 'burial.cpp', 'consensus.cpp', 'courier.cpp', 'mishaps.cpp',
  'notices.cpp', 'shrink.cpp', 'sweep.cpp', 'trouble.cpp')

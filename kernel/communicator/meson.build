kernel_sources += files(
  'arrange.cpp',
  'balance.cpp',
  'communicator.cpp',
  'context_block.cpp',
  'derive.cpp',
  'duplicate.cpp',
  'found.cpp',
  'grid.cpp',
  'hardware_split.cpp',
  'hints.cpp',
  'meeting.cpp',
  'notes.cpp',
)

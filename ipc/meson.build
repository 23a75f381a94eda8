ipc_library = static_library('weft-ipc',
  files(
    'copy.cpp',
    'descriptor.cpp',
    'doorbell.cpp',
    'inbox.cpp',
    'knocker.cpp',
    'letter.cpp',
    'leftovers.cpp',
    'note_line.cpp',
    'record_ring.cpp',
    'remote_memory.cpp',
    'segment.cpp',
    'uncached_copy.cpp',
    'socket.cpp',
    'timer.cpp',
  ),
  dependencies: [boost], include_directories: root, pic: true)
ipc = declare_dependency(link_with: ipc_library, dependencies: [boost], include_directories: root)

kernel_sources += files(
  'address_book.cpp',
  'inbound.cpp',
  'link.cpp',
  'links.cpp',
  'outbound.cpp',
  'pacer.cpp',
  'remote_access.cpp',
  'switchboard.cpp',
  'wire.cpp',
)

kernel_sources += files('address_book.cpp', 'links.cpp', 'remote_access.cpp')

# A message passes through all of these, which are compiled as one so that it makes few calls on its way.
kernel_private += declare_dependency(link_whole: static_library('weft-stream',
  files('inbound.cpp', 'link.cpp', 'outbound.cpp', 'pacer.cpp', 'switchboard.cpp', 'wire.cpp',
    '../messaging/remote_channel.cpp', '../messaging/remote_lane.cpp'),
  dependencies: kernel_public, cpp_args: scalar_moves, pic: true, override_options: as_one_unit))

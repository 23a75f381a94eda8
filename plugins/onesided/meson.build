plugin_sources = files(
  'access.cpp',
  'accumulation.cpp',
  'active_target.cpp',
  'board.cpp',
  'caller.cpp',
  'domain.cpp',
  'exchange.cpp',
  'locks.cpp',
  'opening.cpp',
  'outbox.cpp',
  'passive_target.cpp',
  'plugin.cpp',
  'regions.cpp',
  'server.cpp',
  'services.cpp',
  'window.cpp',
)
plugin_dependencies = [ipc, private_runtime]

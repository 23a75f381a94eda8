plugin_sources = files('agreement.cpp', 'blocks.cpp', 'coverage.cpp', 'division.cpp', 'failure.cpp', 'file.cpp', 'hints.cpp',
  'independent.cpp', 'ledger.cpp', 'ledger_client.cpp', 'ledger_server.cpp', 'plugin.cpp', 'storage.cpp', 'two_phase.cpp',
  'view.cpp', 'worker.cpp', 'workspace.cpp')
plugin_dependencies = [ipc, private_runtime, threads]

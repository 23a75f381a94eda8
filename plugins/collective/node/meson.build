# A library of its own, so that tests can run many ranks in one process.
node_crew = declare_dependency(dependencies: [schemas, ipc], link_with: static_library('node-crew',
  files('board.cpp', 'chaining.cpp', 'combining.cpp', 'copying.cpp', 'crew.cpp', 'formula.cpp', 'loan.cpp',
    'region.cpp', 'relaying.cpp', 'sender.cpp', 'tree.cpp'),
  cpp_args: scalar_moves, dependencies: [schemas, ipc], pic: true, gnu_symbol_visibility: 'inlineshidden',
  cpp_pch: precompiled['standard']))

plugin_sources = files('plugin.cpp')
plugin_dependencies = [node_crew, private_runtime]

# A library of its own, so that the simulator can run the algorithms with any crossover points.
classic_planner = declare_dependency(link_with: static_library('classic-planner',
  files('allgather.cpp', 'broadcast.cpp', 'combine.cpp', 'draft.cpp', 'exchange.cpp', 'gather.cpp', 'party.cpp',
    'planner.cpp', 'reduce.cpp', 'reduce_scatter.cpp', 'scan.cpp', 'tiers.cpp'),
  dependencies: schemas, pic: true, gnu_symbol_visibility: 'inlineshidden',
  cpp_pch: precompiled['standard']))

plugin_sources = files('plugin.cpp')
plugin_dependencies = [classic_planner, private_runtime]

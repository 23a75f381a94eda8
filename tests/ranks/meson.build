# One program for each entry, written against mpi.h alone, and run by mpiexec once for each number of ranks.
# Each pair in 'split' is another run, between nodes: the number of ranks, and how many make a node.
# MPI is initialized around its tests, unless the entry has 'world': false. One that 'interposes' replaces calls of the
# C library for the plugins too.
# Each of the 'variants' is another run, on two ranks, with its own environment.
window_variants = {
  'without copies': ['WEFT_CROSS_PROCESS_COPY=false'],
  'as in a large job': ['WEFT_SPLIT_HOST=1', 'WEFT_ONESIDED_DIRECT_FENCE_RANKS=0'],
}
foreach plugin : plugins
  if plugin.full_path().contains('/transport-ucx-')
    window_variants += {'by remote memory': ['WEFT_SPLIT_HOST=1', 'WEFT_TRANSPORT=ucx', 'WEFT_UCX_TRANSPORTS=posix,cma',
      'WEFT_ONESIDED_REMOTE_MEMORY_THRESHOLD=0', 'WEFT_ONESIDED_NETWORK_ATOMICS=true']}
  endif
endforeach
rank_tests = {
  'messages': {'sources': files('burst_test.cpp', 'point_to_point_test.cpp', 'random_traffic_test.cpp', 'request_test.cpp'),
    'ranks': [1, 2, 7], 'split': [[2, 1], [5, 2]]},
  'tool': {'sources': files('tool_test.cpp'), 'ranks': [2], 'world': false},
  'observation': {'sources': files('observation_test.cpp'), 'ranks': [2], 'split': [[2, 1]]},
  'partitioned': {'sources': files('partitioned_test.cpp'), 'ranks': [1, 3], 'split': [[2, 1]]},
  'dynamic': {'sources': files('dynamic_test.cpp'), 'ranks': [2], 'split': [[1, 1]],
    'environment': ['WEFT_NETWORK_PORTS=false', 'WEFT_UNEXPECTED_LIMIT=1M']},
  'lifetime': {'sources': files('lifetime_test.cpp'), 'ranks': [2], 'environment': ['WEFT_NETWORK_PORTS=false']},
  'bindings': {'sources': files('attribute_test.cpp', 'environment_test.cpp', 'error_test.cpp'), 'ranks': [1, 2]},
  # Low crossover points, so that seven ranks use the algorithms of a large job.
  'collectives': {'sources': files('collective_reduction_test.cpp', 'collective_test.cpp'), 'ranks': [1, 2, 3, 7], 'split': [[7, 3]],
    'environment': ['WEFT_COLLECTIVE=classic', 'WEFT_CLASSIC_DIRECT_RANKS=3', 'WEFT_CLASSIC_CROWDED_DIRECT_RANKS=3',
      'WEFT_CLASSIC_NETWORK_DIRECT_RANKS=2']},
  'mistakes': {'sources': files('collective_mistake_test.cpp'), 'ranks': [3], 'split': [[4, 2]],
    'environment': ['WEFT_COLLECTIVE=classic', 'WEFT_CLASSIC_CROWDED_VECTOR=1K', 'WEFT_CLASSIC_NETWORK_CROWDED_VECTOR=1K']},
  'communicators': {'sources': files('communicator_test.cpp', 'intercommunicator_test.cpp', 'topology_test.cpp'), 'ranks': [1, 2, 6],
    'split': [[3, 2]]},
  'datatypes': {'sources': files('datatype_test.cpp'), 'ranks': [1, 2]},
  'windows': {'sources': files('window_model_test.cpp', 'window_synchronization_test.cpp', 'window_test.cpp'),
    'ranks': [1, 3], 'split': [[3, 2]], 'variants': window_variants},
  'files': {'sources': files('file_fault_test.cpp', 'file_sharing_test.cpp', 'file_test.cpp', 'file_view_test.cpp'),
    'ranks': [1, 2, 5], 'split': [[2, 1], [5, 2]], 'interposes': true},
  'sessions': {'sources': files('session_test.cpp'), 'ranks': [1, 3], 'split': [[3, 1]], 'world': false},
}

rank_main = static_library('rank-main', 'main.cpp', 'type_model.cpp', include_directories: root, dependencies: [mpi, gtest])

rank_programs = {}
# Compiled together, to share a precompiled header. Their time is spent in the library, so they are not optimised.
rank_sources = []
foreach name, entry : rank_tests
  rank_sources += entry['sources']
endforeach
rank_objects = static_library('rank-tests', rank_sources, include_directories: root, dependencies: [mpi, gtest, threads],
  cpp_pch: precompiled['tests'], override_options: ['optimization=0'])

foreach name, entry : rank_tests
  program = executable(name, objects: rank_objects.extract_objects(entry['sources']), link_language: 'cpp',
    link_with: rank_main, dependencies: [mpi, gtest, threads], export_dynamic: entry.get('interposes', false))
  rank_programs += {name: program}
  runs = entry.get('split', [])
  foreach ranks : entry['ranks']
    runs += [[ranks, 0]]
  endforeach
  foreach run : runs
    test('@0@ on @1@'.format(name, run[0]) + (run[1] > 0 ? ' in nodes of @0@'.format(run[1]) : ''), mpiexec,
      args: ['-n', run[0].to_string(), program] + (entry.get('world', true) ? [] : ['--no-world']),
      env: entry.get('environment', []) + ['WEFT_SPLIT_HOST=@0@'.format(run[1])], depends: plugins,
      suite: name == 'collectives' and run[0] > 3 ? ['ranks', 'serial'] : 'ranks',
      timeout: 300)
  endforeach
  foreach variant, environment : entry.get('variants', {})
    test(name + ' ' + variant, mpiexec, args: ['-n', '2', program], env: environment, depends: plugins,
      suite: ['ranks', 'serial'], timeout: 300)
  endforeach
endforeach

# These use services that only plugins can reach otherwise.
test('sharing', mpiexec, suite: 'ranks', timeout: 300, args: ['-n', '3', executable('sharing', 'sharing_test.cpp',
  cpp_args: '-fPIC', link_with: rank_main, dependencies: [kernel, mpi, gtest])])
test('datatype services', mpiexec, suite: 'ranks', timeout: 300, args: ['-n', '1', executable('datatype-services',
  'datatype_services_test.cpp', cpp_args: '-fPIC', link_with: rank_main, dependencies: [kernel, mpi, gtest])])

foreach ranks : ['2', '4']
  test('collectives through node on ' + ranks, mpiexec, args: ['-n', ranks, rank_programs['collectives']],
    env: ['WEFT_COLLECTIVE_WARM_UP=0'], depends: plugins,
    suite: ranks == '2' ? 'ranks' : ['ranks', 'serial'], timeout: 300)
endforeach
test('collectives through node with loans', mpiexec, args: ['-n', '3', rank_programs['collectives']],
  env: ['WEFT_COLLECTIVE_WARM_UP=0', 'WEFT_NODE_ROOM=64K', 'WEFT_NODE_MAPPED_LOAN_BYTES=1',
    'WEFT_NODE_PRIVATE_LOAN_BYTES=1', 'GTEST_FILTER=Movement.*'], depends: plugins, suite: 'ranks', timeout: 300)

if with_shmem
  program = executable('shmem', 'shmem_access_test.cpp', 'shmem_team_test.cpp', include_directories: root,
    link_with: rank_main, dependencies: [shmem, mpi, gtest, threads], override_options: ['optimization=0'])
  shmem_runs = {
    'on 1': ['1', []],
    'on 3': ['3', []],
    'on 3 in nodes of 2': ['3', ['WEFT_SPLIT_HOST=2']],
    'with private globals': ['2', ['TEST_PRIVATE_GLOBALS=1']],
  }
  if 'by remote memory' in window_variants
    shmem_runs += {'by remote memory': ['2', window_variants['by remote memory']]}
  endif
  foreach name, run : shmem_runs
    test('shmem ' + name, mpiexec, args: ['-n', run[0], program], env: run[1], depends: plugins,
      suite: name == 'by remote memory' ? ['ranks', 'serial'] : 'ranks', timeout: 300)
  endforeach
endif

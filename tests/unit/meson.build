# One program for each entry, run in one process. A long one is 'serial'.
unit_tests = {
  'communicator': {'sources': files('balance_test.cpp', 'context_block_test.cpp', 'group_test.cpp', 'world_test.cpp',
    'process_mapping_test.cpp', '../../plugins/bootstrap/process_mapping.cpp')},
  'datatype-engine': {'sources': files('datatype_test.cpp', 'reduction_test.cpp', '../ranks/type_model.cpp'),
    'parts': [mpi], 'serial': true},
  'link': {'sources': files('fake_transport.cpp', 'link_test.cpp', 'remote_channel_test.cpp'), 'serial': true},
  'messaging': {'sources': files('biased_lock_test.cpp', 'chooser_test.cpp', 'matcher_test.cpp',
    'payload_store_test.cpp', 'ring_test.cpp')},
  'mpiexec-parts': {'sources': files('cpu_quota_test.cpp', 'hosts_test.cpp', 'line_merger_test.cpp', 'placement_test.cpp',
    'swapper_test.cpp', 'wait_report_test.cpp'), 'parts': [mpiexec_parts]},
  'recovery': {'sources': files('consensus_test.cpp')},
  'object': {'sources': files('free_space_test.cpp', 'handle_table_test.cpp')},
  'settings': {'sources': files('catalogue_test.cpp', 'setting_test.cpp'), 'parts': [protocols['descriptor']]},
}
if is_variable('classic_planner')
  unit_tests += {'planner': {'sources': files('classic_cost_test.cpp', 'classic_planner_test.cpp', 'plan_simulator.cpp',
    'plan_test.cpp'), 'parts': [classic_planner], 'serial': true}}
endif
if is_variable('node_crew')
  unit_tests += {'node-crew': {'sources': files('node_crew_test.cpp'), 'parts': [node_crew], 'serial': true}}
endif

# Compiled together, to share a precompiled header. As a library's, the code is position-independent: a program would
# otherwise get private copies of the kernel's tables from the linker.
unit_sources = []
unit_parts = []
foreach name, entry : unit_tests
  unit_sources += entry['sources']
  unit_parts += entry.get('parts', [])
endforeach
unit_objects = static_library('unit-tests', unit_sources, dependencies: [kernel, ipc, gtest] + unit_parts, pic: true,
  cpp_pch: precompiled['tests'], override_options: ['optimization=1'])

foreach name, entry : unit_tests
  program = executable(name, objects: unit_objects.extract_objects(entry['sources']), link_language: 'cpp',
    dependencies: [kernel, ipc, gtest, gtest_main] + entry.get('parts', []))
  test(name, program, suite: entry.get('serial', false) ? ['unit', 'serial'] : 'unit', protocol: 'gtest', timeout: 300)
endforeach

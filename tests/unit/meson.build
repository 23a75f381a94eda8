# One program for each entry: its sources, run in one process.
unit_tests = {
  'communicator': files('balance_test.cpp', 'context_block_test.cpp', 'group_test.cpp', 'world_test.cpp',
    'process_mapping_test.cpp', '../../plugins/bootstrap/process_mapping.cpp'),
  'link': files('fake_transport.cpp', 'link_test.cpp', 'remote_channel_test.cpp'),
  'object': files('free_space_test.cpp', 'handle_table_test.cpp'),
  'messaging': files('biased_lock_test.cpp', 'chooser_test.cpp', 'matcher_test.cpp', 'ring_test.cpp'),
  'settings': files('catalogue_test.cpp', 'setting_test.cpp'),
}

# Without -fPIC a program would get private copies of the kernel's tables from the linker.
foreach name, sources : unit_tests
  test(name, executable(name, sources, cpp_args: '-fPIC', dependencies: [kernel, ipc, protocols['descriptor'], gtest, gtest_main]),
    suite: name == 'link' ? ['unit', 'serial'] : 'unit', protocol: 'gtest', timeout: 300)
endforeach

test('mpiexec', executable('mpiexec-parts', 'cpu_quota_test.cpp', 'hosts_test.cpp', 'line_merger_test.cpp', 'placement_test.cpp',
  'swapper_test.cpp', dependencies: [mpiexec_parts, gtest, gtest_main]), suite: 'unit', protocol: 'gtest', timeout: 300)
if is_variable('classic_planner')
  test('planner', executable('planner', 'classic_cost_test.cpp', 'classic_planner_test.cpp',
    'plan_simulator.cpp', 'plan_test.cpp',
    dependencies: [kernel, classic_planner, gtest, gtest_main]), suite: ['unit', 'serial'], protocol: 'gtest', timeout: 300)
endif

# Without -fPIC the program would get its own copy of the kernel's handle tables.
test('datatype-engine', executable('datatype-engine', 'datatype_test.cpp', 'reduction_test.cpp',
  '../ranks/type_model.cpp', cpp_args: '-fPIC', dependencies: [kernel, mpi, gtest, gtest_main]),
  suite: ['unit', 'serial'], protocol: 'gtest', timeout: 300)

if is_variable('node_crew')
  test('node', executable('node-crew', 'node_crew_test.cpp', dependencies: [node_crew, gtest, gtest_main]),
    suite: ['unit', 'serial'], protocol: 'gtest', timeout: 300)
endif

# One program runs on a fake GPU under the test memory plugin, and on the same under the real plugins with mocks of the
# driver and of NCCL. tools/check-gpu runs it on a real GPU. A run finds its plugins in this folder or in mock/.
fake_gpu = shared_library('fake-gpu', 'fake_gpu.cpp', cpp_args: '-ffp-contract=off', dependencies: schemas,
  override_options: ['optimization=1'])
device_plugins = [
  library_marker,
  shared_module('memory-fake-1.0.0', 'memory_plugin.cpp', name_prefix: '', dependencies: schemas, link_with: fake_gpu),
  custom_target(input: 'memory_plugin.txtpb', output: 'memory-fake-1.0.0.descriptor', command: encode_descriptor,
    feed: true, capture: true),
]

device_program = executable('devices', 'arrival_test.cpp', 'local_test.cpp', 'message_test.cpp', 'collective_test.cpp',
  'window_test.cpp', include_directories: root, link_with: rank_main, dependencies: [mpi, gtest, threads, dependency('dl')],
  cpp_pch: precompiled['tests'], override_options: ['optimization=0'])

executable('timing', 'timing.cpp', include_directories: root, dependencies: [mpi, dependency('dl')])

on_fake = ['WEFT_PLUGIN_PATH=' + meson.current_build_dir(), 'GPU_LIBRARY=' + fake_gpu.full_path()]
device_runs = {
  'on 1': ['1', on_fake],
  'on 2': ['2', on_fake],
  'through node on 3': ['3', on_fake + ['WEFT_COLLECTIVE_WARM_UP=0', 'GTEST_FILTER=*Collectives*:Agreed*']],
  'between nodes': ['2', on_fake + ['WEFT_SPLIT_HOST=1']],
}

foreach plugin : plugins
  if not plugin.full_path().contains('/transport-tcp-') or not plugin.full_path().endswith('.so')
    continue
  endif
  foreach name, takes : {'plain_relay': 0, 'gpu_relay': 1}
    stem = 'transport-@0@-1.0.0'.format(name)
    script = 's/^name: "tcp"/name: "@0@"@1@/; s/^priority:.*//'.format(name, takes == 1 ? ' capabilities: "gpu_buffers"' : '')
    device_plugins += shared_module(stem, 'relay.cpp', name_prefix: '', cpp_args: '-DTAKES_GPU_BUFFERS=@0@'.format(takes),
      dependencies: [schemas, dependency('dl')])
    device_plugins += custom_target(input: '../../plugins/transport/tcp/descriptor.txtpb', output: stem + '.descriptor',
      command: [edit_descriptor, script, encode_descriptor], feed: true, capture: true)
  endforeach
  device_runs += {'through a transport for GPUs': ['2', on_fake + ['WEFT_SPLIT_HOST=1', 'WEFT_TRANSPORT=gpu_relay',
    'CARRIER=' + plugin.full_path(), 'SWAP_WITH=' + weft_command.full_path(), 'GTEST_FILTER=Messages*:Relayed*:*Windows*']]}
  device_plugins += weft_command
endforeach

if is_variable('cuda_kernels')
  cuda_gpu = shared_module('cuda-gpu', 'cuda_gpu.cpp', include_directories: root, dependencies: cuda_driver)
  subdir('mock')
endif

foreach name, run : device_runs
  test('GPU buffers ' + name, mpiexec, args: ['-n', run[0], device_program], env: run[1], depends: plugins + device_plugins,
    suite: name == 'on 1' ? 'ranks' : ['ranks', 'serial'], timeout: 300)
endforeach

test('GPU buffers on a device that fails', find_program('sh'), depends: plugins + device_plugins, suite: 'ranks',
  env: on_fake + ['GPU_FAILS=1', 'GTEST_FILTER=Failure*'], args: ['-c',
    '"$0" -n 1 "$1" 2>&1 | grep "cannot finish the work on the device: it was told to fail"', mpiexec, device_program])

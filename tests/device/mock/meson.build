# The mocks have the names of the real libraries, and the plugins are the real ones but that they ask for no hardware.
mock_driver = shared_library('cuda', 'driver.cpp', soversion: '1', dependencies: [schemas, cuda_headers], link_with: fake_gpu)
device_plugins += [cuda_gpu, mock_driver]
on_mock = ['WEFT_PLUGIN_PATH=' + meson.current_build_dir(), 'LD_LIBRARY_PATH=' + meson.current_build_dir(),
  'GPU_LIBRARY=' + cuda_gpu.full_path()]
device_runs += {'through the mock driver': ['2', on_mock]}

foreach plugin : plugins
  file = import('fs').name(plugin.full_path())
  if not file.endswith('.so') or not (file.startswith('memory-cuda-') or file.startswith('collective-nccl-'))
    continue
  endif
  folder = '/'.join([file.split('-')[0], file.split('-')[1]])
  device_plugins += custom_target(input: plugin, output: file, command: ['cp', '@INPUT@', '@OUTPUT@'])
  device_plugins += custom_target(input: '../../../plugins' / folder / 'descriptor.txtpb',
    output: import('fs').replace_suffix(file, '.descriptor'),
    command: [edit_descriptor, '/^hardware:/d', encode_descriptor], feed: true, capture: true)
  if folder == 'collective/nccl'
    device_plugins += shared_library('nccl', 'nccl.cpp', soversion: '2', dependencies: [schemas, cuda_headers],
      link_with: [fake_gpu, mock_driver], override_options: ['optimization=1'])
    device_runs += {
      'through the mock NCCL': ['3', on_mock + ['OWN_GPUS=1', 'GTEST_FILTER=*Collectives*:Agreed*:Nccl*:Reset*']],
      'through the mock NCCL in any order': ['2', on_mock + ['OWN_GPUS=1', 'WEFT_SPLIT_HOST=1', 'WEFT_REPRODUCIBLE=false',
        'GTEST_FILTER=Nccl*']],
    }
  endif
endforeach

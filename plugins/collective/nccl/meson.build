nccl = dependency('', required: false)
if cuda_driver.found() and meson.get_compiler('cpp').has_header_symbol('nccl.h', 'ncclCommInitRankConfig',
    dependencies: cuda_headers)
  nccl = meson.get_compiler('cpp').find_library('nccl', dirs: cuda_folders, required: false)
endif
if not nccl.found()
  assert(not plugin_option.enabled(), 'collective_nccl needs the CUDA toolkit, and NCCL 2.14 or later')
  obstacles += 'NCCL or the CUDA toolkit was not found'
  subdir_done()
endif

plugin_sources = files('operation.cpp', 'plugin.cpp')
plugin_dependencies = [cuda_driver, nccl, private_runtime]

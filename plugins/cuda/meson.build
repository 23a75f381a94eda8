# What memory/cuda and collective/nccl share. They link to the toolkit's stub of the driver, and find the real one
# already loaded by the program.
cuda_wanted = not (get_option('memory_cuda').disabled() and get_option('collective_nccl').disabled())
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', version: '>=12.0',
  required: cuda_wanted ? false : get_option('memory_cuda'))
cuda_driver = dependency('', required: false)
# The libraries beside nvcc are those of the machine that builds.
if nvcc.found() and not meson.is_cross_build()
  cuda_root = import('fs').parent(import('fs').parent(run_command('realpath', nvcc.full_path(), check: true).stdout().strip()))
  cuda_folders = [cuda_root / 'lib64', cuda_root / 'lib64/stubs', cuda_root / 'lib', cuda_root / 'lib/stubs']
  cuda_headers = declare_dependency(compile_args: cuda_root == '/usr' ? [] : ['-isystem', cuda_root / 'include'])
  cuda_stub = meson.get_compiler('cpp').find_library('cuda', dirs: cuda_folders, required: false)
  if cuda_stub.found()
    cuda_driver = declare_dependency(dependencies: [cuda_headers, cuda_stub])
  endif
endif

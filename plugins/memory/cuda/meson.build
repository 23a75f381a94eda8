if not cuda_driver.found()
  assert(not plugin_option.enabled(), 'memory_cuda needs nvcc 12 or later, and the stub of libcuda')
  obstacles += 'the CUDA toolkit was not found'
  subdir_done()
endif

# Machine code for the A100 and the H100, and PTX from which the driver makes that of any other GPU. A fused
# multiply-add would round a complex product otherwise than the host does.
cuda_kernels = custom_target(input: 'kernels.cu', output: 'kernels.fatbin', depfile: 'kernels.d',
  command: [nvcc, '--fatbin', '-std=c++20', '--fmad=false', get_option('werror') ? ['--Werror', 'all-warnings'] : [],
    '-gencode=arch=compute_75,code=[sm_80,sm_90,compute_75]', '-I', meson.project_source_root(),
    '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@'])
cuda_image = custom_target(input: cuda_kernels, output: 'kernels.c', capture: true,
  command: [find_program(cuda_root / 'bin/bin2c'), '--const', '--type', 'longlong', '--name', 'weft_cuda_kernels', '@INPUT@'])

plugin_sources = [files('devices.cpp', 'plugin.cpp'), cuda_image]
plugin_dependencies = [cuda_driver, private_runtime]

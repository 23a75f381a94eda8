kernel_sources += files('reducer.cpp', 'reduction.cpp', 'scratch.cpp', 'user_call.cpp')

highway_headers = dependency('libhwy').partial_dependency(compile_args: true, includes: true)
# A fused multiply-add would round a complex product differently on some processors.
kernel_private += declare_dependency(link_whole: static_library('weft-operators', 'kernels.cpp', 'vector_kernels.cpp',
  cpp_args: '-ffp-contract=off', dependencies: [schemas, boost, fmt, highway_headers], pic: true))

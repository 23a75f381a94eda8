# Nothing in it is worth optimising, and CLI11 takes three times as long to compile when it is.
weft_command = executable('weft', 'bench.cpp', 'benchmark_job.cpp', 'check.cpp', 'info.cpp', 'jobs.cpp', 'main.cpp', 'running_job.cpp',
  'job_rates.cpp', 'screen.cpp', 'top.cpp', 'top_json.cpp', 'top_view.cpp',
  'tune.cpp', 'tuned_file.cpp', 'why.cpp',
  dependencies: [kernel, ipc, location, mpiexec_parts, dependency('CLI11'), dependency('tomlplusplus')],
  override_options: ['optimization=0'],
  install: true, install_tag: 'tools', install_rpath: '$ORIGIN' / to_prefix['bindir'] / get_option('libdir'))

project('weft', 'c', 'cpp',
  version: '0.1.0',
  license: 'BSD-3-Clause',
  meson_version: '>=1.0',
  default_options: ['buildtype=release', 'optimization=2', 'cpp_std=c++20', 'c_std=c11', 'warning_level=2', 'libdir=lib'],
)

add_project_arguments('-D_GNU_SOURCE', '-DWEFT_VERSION="@0@"'.format(meson.project_version()),
  '-fno-plt', '-fno-semantic-interposition', '-Wno-missing-field-initializers', language: ['c', 'cpp'])

root = include_directories('.')
boost = dependency('boost')
hwloc = dependency('hwloc')
threads = dependency('threads')

# The shared library is needed only by programs that use more than fmt/core.h.
shared_fmt = dependency('fmt')
fmt = declare_dependency(link_with: static_library('weft-fmt', 'ipc/fmt.cpp', dependencies: shared_fmt, pic: true),
  dependencies: shared_fmt)
# A private copy of the few parts of the C++ runtime that are used. The shared one takes each process 0.4 ms to load,
# and a program may bring an older one. The unwinder stays shared, so the exceptions of its callbacks still pass.
private_runtime = declare_dependency(
  link_args: get_option('b_sanitize') == 'none' ? ['-static-libstdc++', '-Wl,--gc-sections'] : [])

as_one_unit = ['unity=on', 'unity_size=100']
precompiled = {}
foreach name : ['standard', 'kernel', 'tests']
  precompiled += {name: meson.current_source_dir() / 'tools/precompiled' / name + '.hpp'}
endforeach

with_shmem = get_option('shmem').require(get_option('onesided').allowed(), error_message: 'it needs onesided').allowed()

subdir('schemas')
subdir('ipc')
subdir('kernel')
subdir('plugins')
subdir('tools')
subdir('docs')
subdir('packaging')
if get_option('tests')
  subdir('tests')
endif

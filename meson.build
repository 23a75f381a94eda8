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
fmt = dependency('fmt')
hwloc = dependency('hwloc')
threads = dependency('threads')

subdir('schemas')
subdir('ipc')
subdir('kernel')
subdir('plugins')
subdir('tools')
if get_option('tests')
  subdir('tests')
endif

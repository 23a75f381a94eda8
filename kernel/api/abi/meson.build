# For each ABI that is built: its mpi.h with its library, and where that is installed.
other_abis = {}

abi_home = get_option('libdir') / 'weft' / 'abi'
abi_sources = files('amended.cpp', 'callbacks.cpp', 'relays.cpp')
abi_lengths = static_library('weft-abi-lengths', 'lengths.cpp', dependencies: kernel, pic: true, build_by_default: false)
abi_names = {'mpich': {'version': '12', 'cxx': 'mpicxx'}, 'openmpi': {'version': '40', 'cxx': 'mpi_cxx'}}
foreach abi, header : abi_headers
  abi_folder = abi_home / abi
  abi_additions = static_library('weft-abi-' + abi, 'additions.c', dependencies: header, pic: true)
  translation = custom_target(
    output: [abi + '_dialect.hpp', abi + '_calls.cpp', abi + '_array_calls.cpp', abi + '_symbols.c'],
    command: [abi_generator, 'library', api_table, abi_table / abi, '@OUTDIR@'], kwargs: abi_generation)
  abi_linking = {
    'sources': [translation, abi_sources, files(abi / 'extensions.cpp')],
    'soversion': abi_names[abi]['version'],
    'dependencies': [kernel, private_runtime],
    'cpp_args': [scalar_moves, '-DWEFT_DIALECT="@0@_dialect.hpp"'.format(abi)],
    'link_whole': [wrapper_objects, abi_lengths, abi_additions],
    'link_args': '-Wl,--version-script=' + meson.current_source_dir() / abi / 'symbols.map',
    'link_depends': files(abi / 'symbols.map'),
    'install': true,
    'install_dir': abi_folder,
    # The second is for the link that mpi4py loads, which lies one folder higher.
    'install_rpath': '$ORIGIN/../../..:$ORIGIN/../..',
    'install_tag': 'abi-' + abi,
  }
  # Both are called libmpi, and Meson allows one target of a name in a folder.
  subdir(abi)

  cxx_methods = custom_target(output: [abi + '_methods.hpp', abi + '_methods.cpp'],
    command: [abi_generator, 'cxx', api_table, abi_table / abi, '@OUTDIR@'], kwargs: abi_generation)
  # Its handles are another ABI's, so it is built without the kernel's headers.
  shared_library(abi_names[abi]['cxx'], cxx_methods, 'cxx/callbacks.cpp', 'cxx/objects.cpp',
    soversion: abi_names[abi]['version'],
    cpp_args: '-DWEFT_METHODS="@0@_methods.hpp"'.format(abi),
    dependencies: header,
    include_directories: root,
    link_with: abi_library,
    link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'cxx' / 'symbols.map',
    link_depends: 'cxx/symbols.map',
    install: true,
    install_dir: abi_folder,
    install_rpath: '$ORIGIN',
    install_tag: 'abi-' + abi)
  other_abis += {abi: {
    'dependency': declare_dependency(dependencies: header, link_with: abi_library),
    'folder': abi_folder,
    'version': abi_names[abi]['version'],
  }}
endforeach

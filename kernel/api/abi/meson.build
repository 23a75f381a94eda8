# For each ABI that is built: its mpi.h with its library, and where that is installed.
other_abis = {}

abi_home = get_option('libdir') / 'weft' / 'abi'
abi_sources = files('amended.cpp', 'callbacks.cpp', 'relays.cpp')
abi_lengths = static_library('weft-abi-lengths', 'lengths.cpp', dependencies: kernel, pic: true, build_by_default: false)
foreach abi, header : abi_headers
  abi_folder = abi_home / abi
  abi_additions = static_library('weft-abi-' + abi, 'additions.c', dependencies: header, pic: true)
  abi_linking = {
    'dependencies': [kernel, private_runtime],
    'cpp_args': scalar_moves,
    'install': true,
    # The second is for the link that mpi4py loads, which lies one folder higher.
    'install_rpath': '$ORIGIN/../../..:$ORIGIN/../..',
    'install_tag': 'abi-' + abi,
  }
  subdir(abi)
  # Its handles are another ABI's, so it is built without the kernel's headers.
  shared_library(cxx_name, cxx_methods, 'cxx/callbacks.cpp', 'cxx/objects.cpp',
    soversion: abi_soversion,
    dependencies: header,
    include_directories: [root, include_directories(abi)],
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
  }}
endforeach

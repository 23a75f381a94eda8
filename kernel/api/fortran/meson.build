has_fortran = add_languages('fortran', required: get_option('fortran'), native: false)
if has_fortran
  fortran = meson.get_compiler('fortran')
  has_fortran = get_option('fortran').require(fortran.get_id() == 'gcc' and fortran.version().version_compare('>=12'),
    error_message: 'the Fortran compiler must be gfortran 12 or later').allowed()
endif

fortran_inputs = abi_inputs + files(api_table / 'fortran/calls.api', api_table / 'fortran/removed.api',
  abi_table / 'mpich/extensions.api')
foreach name : [
  '__main__.py', 'foreign.py', 'interfaces.py', 'library.py', 'modules.f90.in', 'modules.py', 'procedures.py',
  'wrappers.py',
]
  fortran_inputs += files(generator_parent / 'bindings/fortran' / name)
endforeach
fortran_generator = [find_program('python3'), '-B', '-m', 'bindings.fortran']

# What does not depend on the ABI is compiled once.
fortran_shared = static_library('weft-fortran-shared',
  'closure.cpp', 'section_copies.cpp', 'section_type.cpp', 'sections.cpp', 'texts.cpp',
  dependencies: kernel, cpp_args: scalar_moves, cpp_pch: precompiled['kernel'],
  gnu_symbol_visibility: 'inlineshidden', build_by_default: false)
# Without clean-up code for exceptions, the generated functions compile much sooner.
fortran_flags = ['-fno-exceptions', scalar_moves]
fortran_library_traits = {
  'include_directories': root,
  'implicit_include_directories': false,
  'link_with': [fortran_shared, kernel_library],
  'link_args': '-Wl,--exclude-libs,ALL',
  'gnu_symbol_visibility': 'inlineshidden',
  'install': true,
}

if has_fortran
  custom_target(output: 'mpif.h', command: [fortran_generator, 'mpif.h', api_table, '@OUTPUT@'],
    env: binding_environment, depend_files: fortran_inputs,
    install: true, install_dir: get_option('includedir'), install_tag: 'fortran-devel')
  install_data('mpif-ext.inc', rename: 'mpif-ext.h', install_dir: get_option('includedir'), install_tag: 'fortran-devel')

  module_source = custom_target(output: 'modules.f90', command: [fortran_generator, 'modules', api_table, '@OUTPUT@'],
    env: binding_environment, depend_files: fortran_inputs)
  # Meson's own rules can neither name nor install a module's file.
  fortran_modules = custom_target('fortran-modules', input: module_source,
    output: ['modules.o', 'mpi.mod', 'mpi_f08.mod', 'mpi_ext.mod', 'mpi_f08_ext.mod'],
    command: [fortran.cmd_array(), '-c', '-O2', '-fno-tree-slp-vectorize', '-fPIC', '-ffree-line-length-none',
      '-J', '@OUTDIR@', '@INPUT@', '-o', '@OUTPUT0@'],
    install: true, install_tag: 'fortran-devel',
    install_dir: [false, get_option('includedir'), get_option('includedir'), get_option('includedir'),
      get_option('includedir')])

  # ISO_Fortran_binding.h lies with the Fortran compiler's own headers.
  descriptor_headers = run_command(fortran.cmd_array(), '-print-file-name=include', check: true).stdout().strip()
  shared_library('weft-fortran', 'arguments.cpp', 'standard.cpp', fortran_modules[0],
    custom_target(output: 'standard_calls.cpp', command: [fortran_generator, 'standard', api_table, '@OUTPUT@'],
      env: binding_environment, depend_files: fortran_inputs),
    cpp_args: [fortran_flags, '-DWEFT_CONVENTIONS="kernel/api/fortran/standard.hpp"', '-idirafter', descriptor_headers],
    dependencies: [mpi, private_runtime], soversion: '1', install_rpath: '$ORIGIN', install_tag: 'fortran',
    kwargs: fortran_library_traits)
endif

# For programs that are already built, so these need no Fortran compiler. The other names are links to the first.
other_libraries = {
  'mpich': ['mpifort', 'mpichfort'],
  'openmpi': ['mpi_mpifh', 'mpi_usempi', 'mpi_usempi_ignore_tkr', 'mpi_usempif08'],
}
foreach abi, c_library : other_abis
  names = other_libraries[abi]
  version = c_library['version']
  shared_library(names[0], 'arguments.cpp', 'ignored_statuses.cpp', abi + '.cpp',
    custom_target(output: abi + '_calls.cpp', command: [fortran_generator, abi, api_table, '@OUTPUT@'],
      env: binding_environment, depend_files: fortran_inputs),
    cpp_args: [fortran_flags, '-DWEFT_CONVENTIONS="kernel/api/fortran/@0@.hpp"'.format(abi)],
    dependencies: [c_library['dependency'], private_runtime], soversion: version,
    install_dir: c_library['folder'], install_rpath: '$ORIGIN:$ORIGIN/../../..', install_tag: 'abi-' + abi,
    kwargs: fortran_library_traits)
  foreach name : names
    if name != names[0]
      install_symlink('lib@0@.so.@1@'.format(name, version), pointing_to: 'lib@0@.so.@1@'.format(names[0], version),
        install_dir: c_library['folder'], install_tag: 'abi-' + abi)
    endif
  endforeach
endforeach

abi_table = meson.current_source_dir()
abi_generator = [find_program('python3'), '-B', '-m', 'bindings.abi']
abi_inputs = binding_inputs + files('meanings.abi', 'mpich/values.abi', 'openmpi/values.abi')
foreach name : ['abi.py', 'abi_calls.py', 'abi_cxx.py', 'abi_header.py', 'abi_mpi.h.in', 'abi_rules.py', 'abi_table.py']
  abi_inputs += files(generator_parent / 'bindings' / name)
endforeach
abi_generation = {'env': binding_environment, 'depend_files': abi_inputs}

# The mpi.h of each ABI that is built. It is not installed: new programs are built for the standard ABI.
abi_headers = {}
foreach abi : ['mpich', 'openmpi']
  if get_option('abi_' + abi).allowed()
    subdir(abi)
    abi_headers += {abi: declare_dependency(sources: abi_header, include_directories: include_directories(abi))}
  endif
endforeach

shmem_generation = {
  'command': [find_program('python3'), '-B', '-m', 'shmem_bindings', files('calls.table'), '@OUTPUT@'],
  'env': {'PYTHONPATH': meson.project_source_root() / 'tools'},
}
generator_files = []
foreach name : ['__main__.py', 'functions.py', 'headers.py', 'pshmem.h.in', 'shmem.h.in', 'table.py']
  generator_files += files(meson.project_source_root() / 'tools/shmem_bindings' / name)
endforeach
shmem_generation += {'depend_files': generator_files}

shmem_headers = []
foreach name : ['shmem.h', 'pshmem.h']
  shmem_headers += custom_target(output: name, kwargs: shmem_generation,
    install: true, install_dir: get_option('includedir'), install_tag: 'shmem-devel')
endforeach
install_data('shmem_definitions.h', 'shmemx.h', install_dir: get_option('includedir'), install_tag: 'shmem-devel')
install_subdir('mpp', install_dir: get_option('includedir'), install_tag: 'shmem-devel')
shmem_include = include_directories('.')

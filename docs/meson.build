documents = get_option('datadir') / 'doc/weft'
install_data('../README.md', '../CHANGELOG.md', install_dir: documents, install_tag: 'doc')
install_subdir('.', exclude_directories: 'man', exclude_files: 'meson.build', install_dir: documents / 'docs',
  strip_directory: true, install_tag: 'doc')

# A page serves several commands. Each package gets its own copy, as Debian cannot compress a link into another.
pages = get_option('mandir') / 'man1'
install_data('man/weft.1', 'man/mpiexec.1', install_dir: pages, install_tag: 'tools')
install_symlink('mpirun.1', pointing_to: 'mpiexec.1', install_dir: pages, install_tag: 'tools')
if with_shmem
  install_data('man/mpiexec.1', rename: 'oshrun.1', install_dir: pages, install_tag: 'shmem')
endif
foreach name, traits : compiler_wrappers
  install_data('man/mpicc.1', rename: name + '.1', install_dir: pages, install_tag: traits['tag'])
  foreach alias : traits['aliases']
    install_symlink(alias + '.1', pointing_to: name + '.1', install_dir: pages, install_tag: traits['tag'])
  endforeach
endforeach

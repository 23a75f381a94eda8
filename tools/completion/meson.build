# bash-completion loads the file that bears a command's name.
completions = get_option('datadir') / 'bash-completion/completions'
install_data('weft.bash', rename: 'weft', install_dir: completions, install_tag: 'tools')
foreach command : ['mpiexec', 'mpirun', 'mpicc', 'mpicxx']
  install_symlink(command, pointing_to: 'weft', install_dir: completions, install_tag: 'tools')
endforeach

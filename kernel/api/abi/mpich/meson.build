abi_library = shared_library('mpi', kwargs: abi_linking)

# Debian's names.
install_symlink('libmpichcxx.so.12', pointing_to: 'libmpicxx.so.12', install_dir: abi_folder, install_tag: 'abi-mpich')
install_symlink('libmpich.so.12', pointing_to: 'libmpi.so.12', install_dir: abi_folder, install_tag: 'abi-mpich')
# What mpiexec tells mpi4py to load. See tools/loader.
install_symlink('libmpi.so', pointing_to: 'mpich/libmpi.so.12', install_dir: abi_home, install_tag: 'abi-mpich')

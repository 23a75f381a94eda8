subdir('location')
subdir('wrappers')
subdir('weft')
subdir('mpiexec')

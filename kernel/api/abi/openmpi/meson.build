abi_library = shared_library('mpi', kwargs: abi_linking)

abi_header = custom_target(output: 'mpi.h',
  command: [abi_generator, 'header', api_table, abi_table / abi, '@OUTDIR@'], kwargs: abi_generation)

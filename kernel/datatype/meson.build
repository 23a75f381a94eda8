kernel_sources += files(
  'array_constructors.cpp', 'buffer.cpp', 'constructors.cpp', 'datatype.cpp', 'external32.cpp', 'fortran_kinds.cpp',
  'layout.cpp', 'layout_builder.cpp', 'pass.cpp', 'predefined.cpp', 'signature.cpp', 'type_builder.cpp',
)

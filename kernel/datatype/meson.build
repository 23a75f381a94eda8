kernel_sources += files(
  'array_constructors.cpp', 'blocks.cpp', 'buffer.cpp', 'constructors.cpp', 'datatype.cpp', 'external32.cpp',
  'flat_form.cpp', 'fortran_kinds.cpp', 'layout.cpp', 'layout_builder.cpp', 'parts.cpp', 'pass.cpp', 'predefined.cpp',
  'serial_form.cpp', 'shuffle.cpp', 'signature.cpp', 'stencil.cpp', 'survey.cpp', 'type_builder.cpp',
)

kernel_sources += files(
  'buffer.cpp', 'datatype.cpp', 'external32.cpp', 'fortran_kinds.cpp', 'layout.cpp', 'layout_builder.cpp', 'pass.cpp',
  'predefined.cpp', 'signature.cpp', 'type_builder.cpp',
)
kernel_sources += files('blocks.cpp', 'parts.cpp', 'serial_form.cpp', 'survey.cpp')
kernel_sources += files('flat_form.cpp')

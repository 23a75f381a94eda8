kernel_sources += files('installation.cpp', 'setting.cpp', 'setting_registry.cpp', 'setting_sources.cpp',
  'settings_file.cpp', 'warning.cpp', 'words.cpp')
kernel_private += dependency('tomlplusplus').partial_dependency(compile_args: true)

# It is loaded before any sanitizer's runtime, and into programs that have none.
shared_module('weft-loader', 'loader.c',
  name_prefix: '',
  dependencies: dependency('dl'),
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_coverage=false'],
  install: true,
  install_dir: get_option('libdir') / 'weft' / 'abi',
  install_tag: 'tools')

# Each plugin lives in KIND/NAME, or in KIND if that is its name too, beside its descriptor.txtpb. It has a feature option
# named after that folder. Its meson.build sets plugin_sources, and plugin_dependencies if it has any, looked up with
# `required: plugin_option`. It may set plugin_descriptor_edit, a sed script that suits the descriptor to those.
plugin_folders = [
  'bootstrap/pmi',
  'bootstrap/pmix',
  'collective/classic',
  'transport/ofi',
  'transport/psm2',
  'collective/node',
  'hook/timing',
  'hook/trace',
  'collective/nccl',
  'memory/cuda',
  'onesided',
  'io/posix',
  'transport/tcp',
  'transport/ucx',
]

plugin_directory = get_option('libdir') / 'weft/plugins'
encode_descriptor = [protoc, '--encode=weft.PluginDescriptor', '--proto_path', schema_directory, 'descriptor.proto']
# Encodes a descriptor that sed has changed, by the script that follows.
edit_descriptor = ['sh', '-c', 'script=$1; shift; sed "$script" | "$@"', 'sh']
plugins = []  # the targets that a test which loads plugins depends on

subdir('cuda')
subdir('transport/fabric')

foreach folder : plugin_folders
  option_name = folder.underscorify()
  plugin_option = get_option(option_name)
  plugin_tag = 'plugin-' + folder.replace('/', '-')  # names its package
  plugin_dependencies = []
  plugin_descriptor_edit = 'b'
  obstacles = []
  if plugin_option.disabled()
    obstacles += 'switched off by -D@0@=disabled'.format(option_name)
  else
    subdir(folder)
    foreach needed : plugin_dependencies
      if not needed.found()
        obstacles += '@0@ was not found'.format(needed.name())
      endif
    endforeach
  endif
  if obstacles.length() > 0
    summary(folder, [false, ', '.join(obstacles)], section: 'Plugins', bool_yn: true, list_sep: ' ')
    continue
  endif

  descriptor = folder / 'descriptor.txtpb'
  version = import('fs').read(descriptor).split('\nversion: "')[1].split('"')[0]
  stem = '-'.join([folder.split('/')[0], folder.split('/')[-1], version])
  plugins += shared_module(stem, plugin_sources,
    name_prefix: '', dependencies: plugin_dependencies + [schemas],
    gnu_symbol_visibility: 'inlineshidden', cpp_pch: plugin_sources.length() > 5 ? [precompiled['standard']] : [],
    link_args: ['-Wl,--no-undefined', '-Wl,--version-script=' + meson.current_source_dir() / 'symbols.map'],
    install: true, install_dir: plugin_directory, install_tag: plugin_tag)
  plugins += custom_target(input: descriptor, output: stem + '.descriptor',
    command: [edit_descriptor, plugin_descriptor_edit, encode_descriptor],
    feed: true, capture: true, depend_files: schema_directory / 'descriptor.proto',
    install: true, install_dir: plugin_directory, install_tag: plugin_tag)
  summary(folder, [true, version], section: 'Plugins', bool_yn: true, list_sep: ' ')
endforeach

# The kernel looks in weft/plugins beside itself, in the build tree as in an installed one.
run_command('mkdir', '-p', meson.project_build_root() / 'kernel/weft', check: true)
run_command('ln', '-sfn', '../../plugins', meson.project_build_root() / 'kernel/weft/plugins', check: true)

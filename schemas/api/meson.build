api_topics = [
  'attribute', 'buffer', 'collective', 'communicator', 'datatype', 'dynamic', 'environment', 'error', 'file', 'group',
  'info', 'pack', 'partitioned', 'point_to_point', 'reduction', 'request', 'session', 'status', 'tool', 'topology',
  'window',
  'recovery',
]

generator_parent = meson.project_source_root() / 'tools'
binding_generator = [find_program('python3'), '-B', '-m', 'bindings']
binding_environment = {'PYTHONPATH': generator_parent}
api_table = meson.current_source_dir()

binding_inputs = files('callbacks.api', 'constants.api')
foreach topic : api_topics
  binding_inputs += files(topic + '.api')
endforeach
foreach name : [
  '__main__.py', 'c_arguments.py', 'c_header.py', 'c_syntax.py', 'c_wrappers.py', 'call_point.py', 'kinds.py',
  'model.py', 'mpi.h.in', 'table.py',
]
  binding_inputs += files(generator_parent / 'bindings' / name)
endforeach

mpi_header = custom_target(output: 'mpi.h', command: [binding_generator, 'header', api_table, '@OUTDIR@'],
  env: binding_environment, depend_files: binding_inputs, install: true, install_dir: get_option('includedir'))
install_headers('mpi-ext.h')
mpi_include = include_directories('.')

if not is_variable('tcp_parts')
  subdir_done()
endif

# The manual's example is held to the same suite. Its low priority keeps it from being chosen.
example_stem = 'transport-datagram-1.0.0'
test_plugins = [
  shared_module(example_stem, '../../docs/examples/datagram.c', name_prefix: '', dependencies: schemas),
  custom_target(input: '../../docs/examples/datagram.txtpb', output: example_stem + '.descriptor',
    command: encode_descriptor, feed: true, capture: true),
  shared_module('troubled', 'troubled.c', name_prefix: '', dependencies: [schemas, dependency('dl')]),
]

test('transports', executable('transports',
  'conformance_test.cpp', 'fabric_test.cpp', 'host_test.cpp', 'network_test.cpp', 'party.cpp', 'reader_test.cpp', 'sidecar_test.cpp',
  'subjects.cpp', 'tcp_test.cpp',
  cpp_args: '-fPIC', cpp_pch: precompiled['tests'], override_options: ['optimization=1'],
  dependencies: [kernel, fabric_parts, tcp_parts, gtest]),
  env: ['WEFT_TCP_ALWAYS_LEND=true'],
  depends: plugins + test_plugins, suite: 'unit', protocol: 'gtest', timeout: 300)

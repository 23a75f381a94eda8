# What the transports over network libraries share.
fabric_sodium = dependency('libsodium', required: false)
fabric_parts = fabric_sodium
if fabric_sodium.found()
  fabric_options = {'dependencies': [schemas, fabric_sodium, hwloc], 'pic': true, 'build_by_default': false,
    'gnu_symbol_visibility': 'inlineshidden'}
  fabric_parts = declare_dependency(dependencies: [fabric_sodium, hwloc, fmt, ipc], link_with: [
    # A message passes through all of these, which are compiled as one so that it makes few calls on its way.
    static_library('fabric-lanes', 'calls.cpp', 'lane.cpp', 'meeting.cpp', 'receiving.cpp', 'sending.cpp',
      cpp_args: scalar_moves, override_options: as_one_unit, kwargs: fabric_options),
    static_library('fabric-parts', 'cards.cpp', 'desk.cpp', 'greeting.cpp', kwargs: fabric_options)])
endif

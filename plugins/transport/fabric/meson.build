# What the transports over network libraries share.
fabric_sodium = dependency('libsodium', required: false)
fabric_parts = fabric_sodium
if fabric_sodium.found()
  fabric_parts = declare_dependency(dependencies: [fabric_sodium, hwloc, fmt, ipc], link_with: static_library('fabric-parts',
    files('calls.cpp', 'cards.cpp', 'desk.cpp', 'greeting.cpp', 'lane.cpp', 'meeting.cpp', 'receiving.cpp', 'sending.cpp'),
    dependencies: [schemas, fabric_sodium, hwloc], pic: true, build_by_default: false,
    gnu_symbol_visibility: 'inlineshidden',
    override_options: as_one_unit))
endif

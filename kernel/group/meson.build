kernel_sources += files('algebra.cpp', 'group.cpp', 'guest_hold.cpp', 'member_index.cpp', 'members.cpp', 'node_map.cpp')

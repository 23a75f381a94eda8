kernel_sources += files('algebra.cpp', 'group.cpp', 'member_index.cpp', 'members.cpp', 'node_map.cpp')

location = declare_dependency(link_with: static_library('weft-location', 'location.cpp', include_directories: root),
  include_directories: root)

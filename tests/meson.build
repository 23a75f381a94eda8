gtest = dependency('gtest')
gtest_main = dependency('gtest_main')
rapidcheck = meson.get_compiler('cpp').find_library('rapidcheck')

subdir('unit')
subdir('ranks')
subdir('transport')

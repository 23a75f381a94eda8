gtest = dependency('gtest')
gtest_main = dependency('gtest_main')

# The suite `serial` marks long runs that show ThreadSanitizer nothing that the others do not.
subdir('unit')
subdir('ranks')
subdir('transport')
subdir('device')

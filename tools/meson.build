subdir('location')
subdir('wrappers')
subdir('weft')

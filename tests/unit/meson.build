# One program for each entry: its sources, run in one process.
unit_tests = {
  'object': files('handle_table_test.cpp'),
}

foreach name, sources : unit_tests
  test(name, executable(name, sources, dependencies: [kernel, ipc, gtest, gtest_main, rapidcheck]),
    suite: 'unit', protocol: 'gtest', timeout: 300)
endforeach

foreach suite : ['table', 'order', 'blocking', 'threads', 'failures', 'model', 'placement']
  program = executable('test_' + suite, 'test_@0@.c'.format(suite), dependencies: fixture_dep)
  suites += {'memtable-' + suite: program}
endforeach
test('out-of-core', python, args: files('test_out_of_core.py'), env: test_env, timeout: 300)

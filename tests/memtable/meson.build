foreach suite : ['table', 'order', 'failures', 'model']
  program = executable('test_' + suite, 'test_@0@.c'.format(suite), dependencies: fixture_dep)
  foreach schedule : ['eager', 'lazy', 'random']
    test('memtable-@0@-@1@'.format(suite, schedule), program, env: {'CUSHIM_TEST_DRIVER': schedule}, timeout: 120)
  endforeach
endforeach
test('out-of-core', python, args: files('test_out_of_core.py'), env: test_env, timeout: 300)

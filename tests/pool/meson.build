foreach suite : ['pool', 'streams', 'model']
  program = executable('test_' + suite, 'test_@0@.c'.format(suite), dependencies: fixture_dep)
  foreach schedule : ['eager', 'lazy', 'random']
    test('pool-@0@-@1@'.format(suite, schedule), program, env: {'CUSHIM_TEST_DRIVER': schedule}, timeout: 120)
  endforeach
endforeach

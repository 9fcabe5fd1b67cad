foreach suite : ['data']
  program = executable('test_copier_' + suite, 'test_@0@.c'.format(suite), dependencies: fixture_dep)
  foreach schedule : ['eager', 'lazy', 'random']
    test('copier-@0@-@1@'.format(suite, schedule), program, env: {'CUSHIM_TEST_DRIVER': schedule}, timeout: 120)
  endforeach
endforeach

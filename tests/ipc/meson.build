peer_dep = declare_dependency(dependencies: fixture_dep,
  link_with: static_library('ipc-peer', 'peer.c', 'frames.c', dependencies: [test_dep, headers_dep, cuda_headers_dep]))

test('ipc-handle', executable('test_ipc_handle', 'test_handle.c', dependencies: peer_dep))

foreach suite : ['sharing', 'shareable', 'channel', 'joining', 'deaths', 'protocol', 'sweep']
  program = executable('test_ipc_' + suite, 'test_@0@.c'.format(suite), dependencies: peer_dep)
  suites += {'ipc-' + suite: program}
endforeach

test('ipc-frames', python, args: files('test_example.py'), env: test_env, timeout: 120)

cli_sources = files('info.c', 'main.c', 'options.c')
if not have_mock or not platform['OS_LINUX']
  subdir_done()
endif
cli_mock_sources = files('bench.c', 'locate.c', 'mock.c', 'needed.c', 'nested.c', 'output.c', 'preload.c',
  'program.c', 'supervise.c', 'suppressions.c', 'usage.c')

# From the installed command to its private folder, so that an install can be moved.
private_from_bin = run_command(relative_path, get_option('prefix') / private_dir,
  get_option('prefix') / get_option('bindir'), check: true).stdout().strip()
cli_args = ['-DPRIVATE_FROM_BIN="@0@"'.format(private_from_bin)]
cli_args += '-DRUNTIME_LINK="@0@"'.format(runtime_link)

cli_sources = files('bench.c', 'bench_copier.c', 'bench_ipc.c', 'bench_loader.c', 'bench_memtable.c', 'bench_mock.c',
  'bench_modules.c', 'bench_pool.c', 'info.c', 'locate.c', 'main.c', 'mock.c', 'supervise.c')

# From the installed command to its private folder, so that an install can be moved.
private_from_bin = run_command(relative_path, get_option('prefix') / private_dir,
  get_option('prefix') / get_option('bindir'), check: true).stdout().strip()
cli_args = ['-DPRIVATE_FROM_BIN="@0@"'.format(private_from_bin)]

bench_linked = shared_module('bench-linked', 'bench_linked.c', dependencies: cuda_headers_dep,
  install: standalone, install_dir: private_dir, build_by_default: standalone)

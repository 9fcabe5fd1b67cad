# Races in kernels: the detector by itself, the checks in the mock, and correct CUDA programs that they must leave
# alone. The buggy programs are in ../bugs.
test('races-model', executable('test_races_model', 'test_model.c', 'model.c', detector_sources,
  include_directories: '../simt', dependencies: device_dep), timeout: 600)
suites += {'kernel-races': executable('test_kernel_races', 'test_kernel_races.c', dependencies: fixture_dep,
  c_args: cc.get_supported_arguments('-Wno-overlength-strings'))}
suites += {'races-harmless': executable('test_harmless_races', 'test_harmless.c', dependencies: fixture_dep)}
cuda_tests += {'races-programs': files('test_programs.py')}

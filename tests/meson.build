instrumented = get_option('b_sanitize') != 'none' or get_option('b_coverage')
test_env = environment({
  'CUSHIM_TEST_BUILD': meson.project_build_root(),
  'CUSHIM_TEST_INSTRUMENTED': instrumented ? '1' : '',
  'CUSHIM_TEST_CUDA_INCLUDE': cuda_include,
  'CUSHIM_TEST_DECOMPRESSORS': ' '.join(decompressor_libraries),
  'CUSHIM_TEST_WITHOUT_GLIBC': has_glibc ? '' : '1',
  'PYTHONPATH': meson.current_source_dir() / 'support',
  'PYTHONDONTWRITEBYTECODE': '1',
})
# Under musl-gcc, pkg-config would find the cmocka for glibc.
cmocka_dep = dependency('cmocka', required: get_option('tests'), allow_fallback: true, disabler: true,
  version: has_glibc or cc.has_header('cmocka.h') ? [] : ['1.1.8'])
test_dep = declare_dependency(include_directories: 'support', dependencies: cmocka_dep)

subdir('arithmetic')
subdir('simt')
# Tests that this build cannot have, each with the reason. The end of this file makes them show as skipped.
left_out = {}
if is_disabler(cmocka_dep)
  left_out += {'unit-tests': 'cmocka was not found'}
endif
# The scripts that build programs with support/cuda_programs.py, each with its arguments.
cuda_tests = {}

subdir('util')

# The loader and the drop-in

fakes = {}
foreach kind, arguments : {'driver': [], 'stub': ['-DSTUB'], 'impostor': ['-DIMPOSTOR']}
  fakes += {kind: shared_module('fake-' + kind, 'loader/fake_driver.c', c_args: arguments,
    link_args: kind == 'driver' ? [] : ['-Wl,-soname,libcuda.so.1'])}
endforeach

scenario_sources = files('loader/guest_scenarios.c', 'loader/scenarios.c')
wrap_open = ['-Wl,--wrap=cushim_os_library_open', '-Wl,--wrap=cushim_os_find_nvidia']
static_dropin = [dropin_objects_dep, static_dep]
executable('scenarios', scenario_sources, dependencies: [dropin_objects_dep, internal_dep], link_args: wrap_open,
  export_dynamic: true)
if has_glibc and not instrumented and cc.has_link_argument('-fsanitize=address')
  executable('scenarios-asan', scenario_sources, dependencies: [dropin_objects_dep, internal_dep],
    link_args: wrap_open + ['-fsanitize=address'])
endif

program = files('loader/dropin_program.c')
executable('dropin-c', program, dependencies: static_dropin, export_dynamic: true)
executable('dropin-ptds', program, dependencies: static_dropin, export_dynamic: true,
  c_args: '-DCUDA_API_PER_THREAD_DEFAULT_STREAM')
executable('dropin-shared', program, dependencies: cushim_dropin_dep, export_dynamic: true)
executable('dropin-baseline', program, dependencies: cuda_headers_dep, export_dynamic: true,
  link_args: ['-Wl,--unresolved-symbols=ignore-all'], override_options: ['b_lundef=false'])
have_cpp = (add_languages('cpp', required: false, native: false) and
  meson.get_compiler('cpp').has_header_symbol('stdlib.h', '__GLIBC__') == has_glibc)
if have_cpp
  executable('dropin-cpp', 'loader/dropin_program.cpp', dependencies: static_dropin, export_dynamic: true)
else
  left_out += {'cpp': 'no C++ compiler for this C library was found'}
endif

test('table', executable('test_table', 'loader/test_table.c', entry_list, include_directories: loader_include,
  dependencies: [test_dep, cushim_dropin_dep]))

foreach script : ['loader/test_advice', 'loader/test_dropin', 'loader/test_generator', 'loader/test_guest',
                  'loader/test_loading', 'examples/test_histogram', 'examples/test_saxpy', 'docs/test_docs']
  test(script.split('/test_')[1], python, args: files(script + '.py'), env: test_env, timeout: 300)
endforeach

test_kernels = shared_module('test-kernels', 'support/test_kernels.c', dependencies: [headers_dep, cuda_headers_dep])

# The programs that hold the mock to hardware

executable('launch', 'forms/launch.c', 'forms/resource.c',
  dependencies: [static_dropin, cc.find_library('m', required: false)])
foreach name, case : {'forms': 'Mock', 'forms-odd-float-mode': 'OddFloatMode'}
  test(name, python, args: [files('forms/test_forms.py'), case], env: test_env, timeout: 300,
    suite: case == 'Mock' ? [] : ['repeat', 'float-mode'])
endforeach

schedules = ['eager', 'lazy', 'random']
# The suite "repeat" has the runs that only vary another. The builds with sanitizers leave it to `.ci/run all`.
suite_of = {'eager': ['repeat'], 'lazy': ['repeat'], 'random': []}
hardware_test = files('mock/test_hardware.py')
answer_sheet = files('conformance/sheet.c')
if cc.get_define('CUDA_VERSION', prefix: '#include <cuda.h>', args: '-I' + cuda_include).to_int() >= 13000
  subdir('conformance')
  executable('ask', answer_sheet, question_sources, include_directories: 'support', dependencies: static_dropin)
  # These start first, since they take longest, and mostly sleep.
  foreach schedule : schedules
    test('conformance-' + schedule, python, suite: suite_of[schedule],
      args: [hardware_test, schedule, 'Conformance'], env: test_env,
      timeout: 300, priority: 1)
  endforeach
else
  left_out += {'conformance': 'the questions use names that need the headers of CUDA 13'}
endif
executable('replay', files('differential/batches.c', 'differential/calls.c', 'differential/graphs.c',
  'differential/main.c', 'differential/world.c'),
  include_directories: 'support', dependencies: static_dropin)

# The modules

# Programs by name. Each runs on the mock under every schedule, or on a GPU: see support/fixture.h.
suites = {}

fixture_dep = declare_dependency(dependencies: [test_dep, cushim_mock_dep, cushim_dropin_dep],
  link_with: static_library('fixture', 'support/fixture.c', 'support/test_kernels.c',
    dependencies: [test_dep, headers_dep, cuda_headers_dep]))

images = []
nvcc = find_program('nvcc', required: false, native: true)
if nvcc.found()
  kinds = {'kernels.cubin': ['-cubin'], 'kernels.fatbin': ['-fatbin', '--no-compress']}
  kinds += decompressors.length() == 2 ? {'kernels-compressed.fatbin': ['-fatbin', '-Xfatbin=-compress-all']} : {}
  foreach name, options : kinds
    images += custom_target(input: 'support/kernels.cu', output: name, build_by_default: false,
      command: [nvcc, '-arch=sm_90', '-allow-unsupported-compiler', options, '@INPUT@', '-o', '@OUTPUT@'])
  endforeach
else
  left_out += {'nvcc-images': 'nvcc was not found, so there are no cubins and fatbins to load'}
endif

foreach suite : ['context', 'marshal', 'memory', 'module', 'stream', 'sweep']
  program = executable('test_' + suite, 'modules/test_@0@.c'.format(suite), dependencies: fixture_dep)
  suites += {suite: program}
endforeach

foreach name : ['one_slot', 'out_of_memory']
  test(name, executable('test_' + name, '../examples/test_@0@.c'.format(name), dependencies: [cmocka_dep, cushim_mock_dep]))
endforeach
if have_cpp
  test('typed-cpp', executable('typed-cpp', 'modules/typed.cpp', dependencies: cushim_mock_dep,
    override_options: ['cpp_std=c++17']))
endif
gtest_dep = have_cpp ? dependency('gtest_main', required: false) : dependency('', required: false)
if gtest_dep.found()
  test('googletest', executable('test_stand_in', '../examples/test_stand_in.cpp', dependencies: [gtest_dep, cushim_mock_dep],
    override_options: ['cpp_std=c++17']))
else
  left_out += {'googletest': 'GoogleTest was not found'}
endif
if instrumented or not want_shared or not has_glibc
  left_out += {'surface': 'Python can load only a shared library for its own C library that has no sanitizer or coverage counters'}
else
  test('surface', python, args: files('modules/test_surface.py'), env: test_env)
endif

# The mock

test('mock', executable('test_mock', 'mock/test_mock.c', dependencies: fixture_dep), timeout: 120)
test('mock-unrecorded', executable('test_mock_unrecorded', 'mock/test_unrecorded.c', dependencies: fixture_dep))
test('mock-guest', executable('test_mock_guest', 'mock/test_guest.c', dependencies: [test_dep, static_mock_dep,
  dropin_objects_dep, support_dep]), timeout: 120)
# Linked to the mock's libcuda.so.1 as to a real one, and bound at once as hardened programs are.
executable('mock-situations', 'mock/situations.c', include_directories: 'support', link_with: mock_driver,
  link_args: '-Wl,-z,now', dependencies: [headers_dep, cuda_headers_dep])
shared_module('mock-plugin', 'mock/plugin.c', dependencies: [headers_dep, cuda_headers_dep], link_with: mock_driver)
test('mock-process', python, args: files('mock/test_process.py'), env: test_env, timeout: 300)
foreach name : ['nested', 'outputs']
  test(name, python, args: files('mock/test_@0@.py'.format(name)), env: test_env, timeout: 300)
endforeach
test('command', python, args: files('mock/test_command.py'), env: test_env, depends: mock_coverage, timeout: 300)

foreach suite : ['checks', 'model']
  program = executable('test_' + suite, 'checks/test_@0@.c'.format(suite), dependencies: fixture_dep)
  suites += {suite: program}
endforeach
# With no optimisation each call keeps its own line.
executable('twins', files('checks/lifetime_twins.c', 'checks/order_twins.c', 'checks/process_twins.c', 'checks/twins.c'),
  include_directories: 'support', dependencies: static_dropin, override_options: ['optimization=0', 'debug=true'])
executable('host-situations', 'checks/host_situations.c', dependencies: static_dropin,
  override_options: ['optimization=0', 'debug=true'])
executable('report-situations', 'checks/report_situations.c', include_directories: 'support',
  dependencies: static_dropin, override_options: ['optimization=0', 'debug=true'])
foreach name : ['host', 'reports', 'trace']
  test(name, python, args: files('checks/test_@0@.py'.format(name)), env: test_env, timeout: 300)
endforeach
cuda_tests += {'runtime-reports': files('checks/test_runtime_reports.py')}
test('twins', python, args: files('checks/test_twins.py'), env: test_env, timeout: 300)

cuda_tests += {'bugs': files('bugs/test_bugs.py'), 'bugs-reports': files('bugs/test_reports.py')}

subdir('graphs')
subdir('kernels')
subdir('races')
subdir('ptx')
subdir('runtime')
subdir('clients')

# The larger modules, and all together

soak = executable('soak', files('soak/exchange.c', 'soak/main.c', 'soak/rounds.c'), include_directories: 'support',
  dependencies: static_dep)
# .ci/releases.sh builds this with two releases. Here it talks to itself.
exchange = executable('exchange', 'releases/exchange.c', dependencies: static_dep)
test('exchange', cushim_command, args: ['mock', '--', exchange, exchange], timeout: 120)
foreach module : ['copier', 'ipc', 'memtable', 'pool', 'guest']
  subdir(module)
endforeach
executable('test_neighbour', 'gpu/test_neighbour.c', dependencies: peer_dep)

foreach schedule : schedules
  foreach name, program : suites
    test('@0@-@1@'.format(name, schedule), program, args: name == 'module' ? images : [],
      env: {'CUSHIM_TEST_DRIVER': schedule}, suite: suite_of[schedule], timeout: 120)
  endforeach
  test('differential-' + schedule, python, args: [hardware_test, schedule, 'Differential'], env: test_env,
    suite: suite_of[schedule], timeout: 300)
  test('soak-' + schedule, cushim_command, suite: suite_of[schedule], timeout: 300,
    args: ['mock', '--schedule', schedule, '--hang', '60000', '--kernels', test_kernels, '--', soak, '1'])
endforeach

has_matching_nvcc = (have_runtime and nvcc.found() and
  run_command(nvcc, '--version', check: true).stdout().contains('release @0@.'.format(runtime_major)))
foreach name, arguments : cuda_tests
  if not has_matching_nvcc
    left_out += {name: have_runtime ? 'no nvcc of CUDA @0@ was found'.format(runtime_major) : 'this build has no CUDA runtime'}
  elif not has_glibc or decompressors.length() < 2
    left_out += {name: 'programs from nvcc need glibc, and a mock that has libzstd and liblz4'}
  elif get_option('b_sanitize') != 'none'
    left_out += {name: 'nvcc is slow, so only the plain build runs it'}
  else
    test(name, python, args: arguments, env: test_env, timeout: 600, priority: 1)
  endif
endforeach

foreach name, reason : left_out
  test(name, python, verbose: true,
    args: ['-c', 'import sys; print("skipped:", *sys.argv[1:]); sys.exit(77)', name + ':', reason])
endforeach

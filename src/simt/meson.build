# The interpreter of PTX, which only the mock links.
#
# Each folder adds to three lists. The hot sources hold the handlers whose speed matters. On x86-64 they are compiled
# twice, for the baseline and for AVX2 (see SIMT_HOT_SELECTOR). The headers are those that declare simt_* symbols.
simt_sources = files('address.c', 'fault.c', 'misuse.c', 'paths.c', 'stack.c', 'swap.c')
simt_hot_sources = []
simt_headers = files('address.h', 'announce.h', 'code.h', 'combine.h', 'fault.h', 'handler.h', 'misuse.h',
  'paths.h', 'simt.h', 'stack.h', 'swap.h')
foreach folder : ['arithmetic', 'control', 'matrix', 'memory', 'sync', 'texture', 'decode', 'run']
  subdir(folder)
endforeach

simt_symbols = custom_target(input: [simt_headers, ptx_tables[0]], output: 'simt-symbols.h', command: write_engine_symbols)
simt_headers_dep = declare_dependency(sources: simt_symbols, dependencies: ptx_headers_dep,
  compile_args: '--include=' + meson.current_build_dir() / 'simt-symbols.h')

# Rows are read as integers and as floats, and a*b+c must round twice unless the kernel asks for fma.
simt_args = ['-fno-strict-aliasing', '-ffp-contract=off', '-fno-math-errno']
simt_options = {'dependencies': simt_headers_dep, 'pic': true, 'gnu_symbol_visibility': 'hidden',
  'implicit_include_directories': false, 'override_options': no_unity, 'build_by_default': standalone}

# Kernels race on device memory by design, and only these sources touch it. So ThreadSanitizer must see neither their
# accesses nor calls of memcpy() that the compiler makes out of their loops.
hot_args = simt_args + ['-fno-sanitize=thread', '-g1']
hot_args += cc.get_supported_arguments('-fno-tree-loop-distribute-patterns', '-fno-trapping-math')
hot_options = simt_options + {'override_options': no_unity + ['optimization=' + (get_option('b_sanitize') == 'none' ? '3' : '1')]}

simt_hot_libraries = []
if host_machine.cpu_family() == 'x86_64'
  hot_args += '-mcx16'
endif
# MinGW's gcc does not align the stack for the AVX registers that it spills.
if host_machine.cpu_family() == 'x86_64' and not platform['OS_WINDOWS']
  simt_hot_libraries += static_library('cushim-simt-avx2', simt_hot_sources, kwargs: hot_options,
    c_args: hot_args + ['-DSIMT_BUILDING_AVX2', '-mavx2', '-mfma', '-mf16c', '-mbmi', '-mbmi2', '-mpopcnt'])
  hot_args += '-DSIMT_HAS_AVX2'
endif
simt_hot_libraries += static_library('cushim-simt-baseline', simt_hot_sources, 'bytes.c', 'combine.c',
  c_args: hot_args, kwargs: hot_options)

simt_library = static_library('cushim-simt', simt_sources, c_args: simt_args, link_whole: simt_hot_libraries,
  kwargs: simt_options)
simt_dep = declare_dependency(link_with: simt_library,
  dependencies: [simt_headers_dep, ptx_dep, cc.find_library('m', required: false)])

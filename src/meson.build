library_sources = loader_sources + files(
  'call.c', 'context.c', 'current.c', 'device.c', 'event.c', 'managed.c', 'memory.c', 'module.c', 'stream.c',
  'marshal/copy.c', 'marshal/copy_2d.c', 'marshal/fill.c', 'marshal/rect.c', 'marshal/scope.c',
)

foreach module : ['copier', 'ipc', 'memtable', 'pool']
  subdir(module)
endforeach

private_dep = declare_dependency(
  sources: [lists, driver_slots],
  include_directories: [public_include, loader_include, include_directories('.')],
  dependencies: [cuda_headers_dep, system_deps],
)

# The two kinds are compiled apart, since only the shared one exports its functions. The static one
# is always built: the command and the examples link it, so that they run wherever they are copied.
want_shared = get_option('default_library') != 'static'
want_static = get_option('default_library') != 'shared'
library_options = {'gnu_symbol_visibility': 'hidden', 'implicit_include_directories': false}
shared_options = library_options + {'c_args': '-DCUSHIM_BUILDING_SHARED', 'version': meson.project_version(),
  'install': true}
static_options = library_options + {'pic': true, 'install': want_static and standalone}

cushim_static = static_library('cushim', library_sources, dependencies: private_dep, kwargs: static_options)
cushim_library = cushim_static
if want_shared
  cushim_library = shared_library('cushim', library_sources, dependencies: private_dep, kwargs: shared_options)
endif
dropin_library = static_library('cushim-dropin', dropin_source, dependencies: private_dep, pic: true,
  install: standalone)

headers_dep = declare_dependency(include_directories: public_include, sources: driver_slots,
  dependencies: system_deps)
cushim_dep = declare_dependency(link_with: cushim_library, dependencies: headers_dep,
  version: meson.project_version())
dropin_objects_dep = declare_dependency(link_with: dropin_library, dependencies: cuda_headers_dep)
cushim_dropin_dep = declare_dependency(dependencies: [dropin_objects_dep, cushim_dep],
  version: meson.project_version())
meson.override_dependency('cushim', cushim_dep)
meson.override_dependency('cushim-dropin', cushim_dropin_dep)

static_dep = declare_dependency(link_with: cushim_static, dependencies: headers_dep)
internal_dep = declare_dependency(link_with: cushim_static, dependencies: private_dep)

subdir('mock')
subdir('cli')

if standalone
  pkgconfig = import('pkgconfig')
  pkgconfig.generate(name: 'cushim', description: 'Use an NVIDIA GPU where there is one',
    libraries: ['-L${libdir}', '-lcushim'], libraries_private: ['-pthread', '-ldl'])
  pkgconfig.generate(name: 'cushim-dropin', description: 'Link in place of -lcuda',
    libraries: ['-L${libdir}', '-lcushim-dropin'], requires: 'cushim', extra_cflags: cuda_cflags)
  pkgconfig.generate(name: 'cushim-mock', description: 'A mock of the CUDA driver, as a function table',
    libraries: ['-L${libdir}', '-lcushim-mock'], requires: 'cushim', extra_cflags: cuda_cflags)
endif

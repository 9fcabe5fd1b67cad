# What users ship. The sources of os/ and util/ make an archive of their own, which the mock links too.
support_sources = []
library_sources = []
dropin_sources = []
foreach line : import('fs').read('sources.txt').split('\n')
  words = line.split()
  if words.length() == 0 or line.startswith('#') or (words.length() > 1 and not platform[words[1]])
    continue
  elif line.startswith('src/os/') or line.startswith('src/util/')
    support_sources += files('..' / words[0])
  elif line.startswith('loader/dropin_')
    dropin_sources += files('..' / words[0])
  else
    library_sources += files('..' / words[0])
  endif
endforeach

# The parts of os/ and util/ that only the mock and the command need.
mock_support_sources = []
subdir('os')
subdir('util')

c11_option = cc.get_argument_syntax() == 'msvc' ? '/std:c11' : '-std=c11'
support_dep = declare_dependency(
  # A subproject gets its parent's c_std, whatever its own default.
  compile_args: standalone ? [] : [c11_option],
  include_directories: '.',
  dependencies: system_deps,
)
shipped_dep = declare_dependency(sources: entry_list,
  include_directories: [public_include, loader_include, root_include], dependencies: support_dep)
private_dep = declare_dependency(sources: driver_slots, compile_args: '-DCUSHIM_WITH_TOOLKIT',
  dependencies: [shipped_dep, cuda_headers_dep])

# The two kinds are compiled apart, since only the shared one exports its functions. The static one
# is always there: the command and the examples link it, so that they run wherever they are copied.
want_shared = get_option('default_library') != 'static'
version_scripts = {}
foreach name : ['cushim', 'cushim-mock']
  map = meson.project_source_root() / 'packaging' / name + '.map'
  version_scripts += {name: {'link_args': platform['OS_LINUX'] ? ['-Wl,--version-script=' + map] : [], 'link_depends': map}}
endforeach
# A parent's unity build would undo the renaming of the mock's symbols, and make programs take more of an archive.
no_unity = ['unity=off']
library_options = {'gnu_symbol_visibility': 'hidden', 'implicit_include_directories': false, 'override_options': no_unity}
shared_options = library_options + {'c_args': '-DCUSHIM_BUILDING_SHARED', 'version': meson.project_version()}
static_options = library_options + {'pic': true, 'install': standalone, 'build_by_default': standalone}

# Archives, so that each library and program takes only the objects that it uses.
support_options = library_options + {'pic': true, 'build_by_default': false, 'dependencies': support_dep}
support = static_library('cushim-support', support_sources, kwargs: support_options)
mock_support = static_library('cushim-mock-support', mock_support_sources, kwargs: support_options)

# Its one object is empty. Building it compares the library's declarations of the driver with the toolkit's.
toolkit_check = []
if have_headers
  toolkit_check = static_library('cushim-toolkit-check', '../loader/driver_api/check.c', kwargs: library_options,
    dependencies: private_dep, pic: true, build_by_default: false)
endif

cushim_static = static_library('cushim', library_sources, link_whole: [support, toolkit_check],
  dependencies: shipped_dep, kwargs: static_options)
cushim_library = cushim_static
if want_shared
  # A parent builds it a fifth faster from a few large translation units.
  unity = {'override_options': standalone ? no_unity : ['unity=on', 'unity_size=8']}
  cushim_library = shared_library('cushim', library_sources, dependencies: shipped_dep, install: true,
    link_with: [support, toolkit_check], kwargs: shared_options + unity + version_scripts['cushim'])
endif
dropin_library = static_library('cushim-dropin', dropin_sources, dependencies: shipped_dep,
  c_args: platform['OS_LINUX'] ? ['-fno-lto'] : [], kwargs: static_options)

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

have_runtime = false
if have_mock
  subdir('ptx')
  subdir('simt')
  subdir('runtime')
  subdir('mock')
else
  cushim_mock_dep = dependency('', required: false)
  meson.override_dependency('cushim-mock', cushim_mock_dep)
endif
if not have_runtime
  meson.override_dependency('cushim-runtime', dependency('', required: false))
endif
subdir('cli')

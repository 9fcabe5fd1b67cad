# A static cmocka for Linux, never installed.
project('cmocka', 'c', version: '1.1.8', default_options: ['warning_level=0', 'werror=false'])

arguments = ['-D_GNU_SOURCE']
foreach feature : ['MALLOC_H', 'INTTYPES_H', 'SIGNAL_H', 'STRINGS_H', 'SIGLONGJMP', 'STRSIGNAL',
                   'STRUCT_TIMESPEC', 'CLOCK_REALTIME', 'GCC_THREAD_LOCAL_STORAGE']
  arguments += '-DHAVE_@0@=1'.format(feature)
endforeach

include = include_directories('include', is_system: true)
cmocka = static_library('cmocka', 'src/cmocka.c', c_args: arguments, include_directories: include)
cmocka_dep = declare_dependency(link_with: cmocka, include_directories: include)

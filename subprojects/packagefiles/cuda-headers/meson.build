# Only the headers are used, and they are the same for every architecture.
project('cuda-headers', version: '13.0.96')

cuda_include = meson.current_source_dir() / 'include'
cuda_headers_dep = declare_dependency(include_directories: include_directories('include', is_system: true))

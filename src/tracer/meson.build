tracer_sources = buffer_sources + files(
  '../base/glob.c',
  'chunks.c',
  'extras.c',
  'facts.c',
  'file.c',
  'process.c',
  'registry.c',
  'spill.c',
  'writer.c',
)
threads = dependency('threads')

# Never unloaded, and bound at once: an event must not enter the dynamic linker.
libeosin_shared = shared_library('eosin', tracer_sources,
  c_args: '-DEOSIN_SHARED',
  gnu_symbol_visibility: 'hidden',
  include_directories: internal,
  dependencies: threads,
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'libeosin.map',
    '-Wl,-z,nodelete', '-Wl,-z,now'],
  link_depends: 'libeosin.map',
  version: '1.0.0',
  install: true)

# The archive is one object whose only global names are eosin_*, so none clashes with a program's.
tracer_objects = static_library('tracer', tracer_sources,
  gnu_symbol_visibility: 'hidden',
  include_directories: internal,
  dependencies: threads,
  pic: true)
tracer_joined = custom_target(input: tracer_objects, output: 'joined.o',
  command: [cc.cmd_array(), '-r', '-nostdlib', '-o', '@OUTPUT@', '-Wl,--whole-archive', '@INPUT@'])
tracer_sealed = custom_target(input: tracer_joined, output: 'eosin.o',
  command: [find_program('objcopy'), '--wildcard', '--keep-global-symbol=eosin_*',
    '--keep-global-symbol=__x86.*', '@INPUT@', '@OUTPUT@'])
libeosin_static = static_library('eosin', tracer_sealed, pic: true, install: true)

libeosin = declare_dependency(include_directories: public, link_with: libeosin_shared,
  dependencies: threads)

install_subdir('../../include', install_dir: get_option('includedir'), strip_directory: true)

import('pkgconfig').generate(libeosin_shared,
  name: 'eosin',
  libraries: get_option('rpath') ? ['-Wl,-rpath,${libdir}'] : [],
  description: 'One-line tracepoints for C and C++')

cmake_values = {
  'includedir': get_option('prefix') / get_option('includedir'),
  'libdir': get_option('prefix') / get_option('libdir'),
}
configure_file(input: 'eosin-config.cmake.in', output: 'eosin-config.cmake',
  configuration: cmake_values, install_dir: get_option('libdir') / 'cmake/eosin')

control_sources = files(
  'channels.c',
  'connection.c',
  'load.c',
  'locate.c',
  'names.c',
  'notifications.c',
  'outcome.c',
  'outputs.c',
  'paths.c',
  'save.c',
  'saved_json.c',
  'sessions.c',
  'tree.c',
  'triggers.c',
)

control_arguments = ['-DEOSIN_VERSION="@0@"'.format(meson.project_version()),
  '-DEOSIN_PROGRAM="@0@"'.format(get_option('prefix') / get_option('bindir') / 'eosin')]
control_dependencies = [json_c]

expat = dependency('expat', required: get_option('lttng_xml'))
if expat.found()
  control_sources += files('saved_lttng.c', 'xml.c')
  control_dependencies += expat
else
  control_sources += files('saved_lttng_missing.c')
endif

control_objects = static_library('control', control_sources,
  c_args: control_arguments,
  gnu_symbol_visibility: 'hidden',
  include_directories: internal,
  dependencies: control_dependencies,
  pic: true)

# For the command, which has the rest in the core archive and may use the internal headers.
control = declare_dependency(link_with: control_objects, dependencies: [control_dependencies, core])

control_support = static_library('control_support',
  '../base/arena.c',
  '../base/array.c',
  '../base/error.c',
  '../base/files.c',
  '../base/nearest.c',
  '../base/text.c',
  '../buffer/folder.c',
  gnu_symbol_visibility: 'hidden',
  include_directories: internal,
  pic: true)

libeosin_ctl_shared = shared_library('eosin-ctl',
  link_whole: [control_objects, control_support],
  dependencies: control_dependencies,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'libeosin-ctl.map',
  link_depends: 'libeosin-ctl.map',
  version: '1.0.0',
  install: true)

# Sealed as libeosin's archive is.
control_joined = custom_target(input: [control_objects, control_support], output: 'joined.o',
  command: [cc.cmd_array(), '-r', '-nostdlib', '-o', '@OUTPUT@', '-Wl,--whole-archive', '@INPUT@'])
control_sealed = custom_target(input: control_joined, output: 'eosin-ctl.o',
  command: [find_program('objcopy'), '--wildcard', '--keep-global-symbol=eosin_ctl_*',
    '--keep-global-symbol=__x86.*', '@INPUT@', '@OUTPUT@'])
static_library('eosin-ctl', control_sealed, pic: true, install: true)

import('pkgconfig').generate(libeosin_ctl_shared,
  name: 'eosin-ctl',
  requires_private: control_dependencies,
  libraries: get_option('rpath') ? ['-Wl,-rpath,${libdir}'] : [],
  description: 'Controls the recording sessions of Eosin')

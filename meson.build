project('eosin', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'cpp_std=c++17', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64',
  cc.get_supported_arguments('-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes',
    '-Wformat=2', '-Wno-format-nonliteral', '-Wundef', '-Wno-missing-field-initializers'),
  language: 'c')
if get_option('fuzzers')
  add_project_arguments('-fsanitize=fuzzer-no-link', '-fno-sanitize-recover=all', language: 'c')
endif

public = include_directories('include')
internal = [include_directories('src'), public]
math = cc.find_library('m', required: false)
json_c = dependency('json-c', version: '>= 0.14', required: get_option('ctf2'))

# Each folder adds its files. They form one archive, which the command and the unit tests link.
core_sources = []
core_dependencies = [math]
subdir('src/base')
subdir('src/buffer')
subdir('src/ctf')
subdir('src/query')
subdir('src/analysis')
subdir('src/render')
subdir('src/export')
subdir('src/output')
subdir('src/wire')
subdir('src/collector')
subdir('src/recover')
subdir('src/session')
subdir('src/snapshot')
subdir('src/trigger')

core = declare_dependency(
  include_directories: internal,
  dependencies: core_dependencies,
  link_with: static_library('core', core_sources,
    include_directories: internal, dependencies: core_dependencies))

if json_c.found()
  subdir('src/control')
  subdir('src/daemon')
endif

if get_option('fuzzers')
  subdir('tests/fuzz')
  subdir_done()
endif

subdir('src/doctor')
subdir('src/tracer')
subdir('web')
subdir('src/cli')
subdir('examples/trading')

if get_option('tests')
  subdir('tests')
endif

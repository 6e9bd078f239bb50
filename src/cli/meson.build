eosin = executable('eosin',
  'arguments.c',
  'help.c',
  'main.c',
  'output.c',
  c_args: '-DEOSIN_VERSION="@0@"'.format(meson.project_version()),
  dependencies: core,
  install: true)

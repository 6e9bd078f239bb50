buffer_sources = files(
  'folder.c',
  'pool.c',
  'selection.c',
)
core_sources += buffer_sources

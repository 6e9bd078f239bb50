core_sources += files(
  'arena.c',
  'array.c',
  'checksum.c',
  'error.c',
  'glob.c',
  'histogram.c',
  'json.c',
  'nearest.c',
  'pool.c',
  'text.c',
  'units.c',
  'utf8.c',
)

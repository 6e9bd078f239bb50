core_sources += files(
  'arena.c',
  'array.c',
  'checksum.c',
  'error.c',
  'glob.c',
  'histogram.c',
  'json.c',
  'nearest.c',
  'text.c',
  'units.c',
)

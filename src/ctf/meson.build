core_sources += files(
  'schema.c',
  'tsdl_write.c',
)

core_sources += files(
  'catalogue.c',
  'ctf2_words.c',
  'ctf2_write.c',
  'cursor.c',
  'decoder.c',
  'dependency.c',
  'event.c',
  'field.c',
  'framing.c',
  'metadata.c',
  'packet.c',
  'plan.c',
  'record.c',
  'schema.c',
  'snapshot_overlap.c',
  'stream.c',
  'stream_notice.c',
  'trace.c',
  'tsdl_alias.c',
  'tsdl_attribute.c',
  'tsdl_lexer.c',
  'tsdl_parse.c',
  'tsdl_type.c',
  'tsdl_write.c',
  'window.c',
)

if json_c.found()
  core_sources += files('ctf2_parse.c', 'ctf2_type.c')
  core_dependencies += json_c
else
  core_sources += files('ctf2_missing.c')
endif

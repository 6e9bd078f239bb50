core_sources += files(
  'chunks.c',
  'figures.c',
  'lane.c',
  'note_log.c',
  'session.c',
  'session_channels.c',
  'session_snapshot.c',
)

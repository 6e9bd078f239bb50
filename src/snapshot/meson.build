core_sources += files(
  'excerpt.c',
  'facts.c',
  'flight.c',
  'ring.c',
  'snapshot.c',
)

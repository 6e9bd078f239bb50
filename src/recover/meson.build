core_sources += files(
  'append.c',
  'handover.c',
  'leftover.c',
  'mend.c',
  'overlap.c',
  'packet_file.c',
  'plan.c',
  'recovery.c',
  'remains.c',
  'repair.c',
  'tail.c',
  'upkeep.c',
)

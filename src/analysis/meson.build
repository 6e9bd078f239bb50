core_sources += files(
  'chain.c',
  'figures.c',
  'flow.c',
  'flow_check.c',
  'flow_definition.c',
  'flow_groups.c',
  'flow_matcher.c',
  'key_table.c',
  'summary.c',
  'summary_threads.c',
  'thread.c',
  'timeline.c',
)

core_sources += files(
  'figures.c',
  'flow_definition.c',
)

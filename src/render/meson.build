core_sources += files(
  'figures_view.c',
  'flow_json.c',
  'flow_notes.c',
  'flow_text.c',
  'page.c',
)

core_sources += files(
  'chart_json.c',
  'event_json.c',
  'event_line.c',
  'event_text.c',
  'figures_view.c',
  'flow_json.c',
  'flow_notes.c',
  'flow_text.c',
  'info_json.c',
  'info_text.c',
  'page.c',
  'time_text.c',
)

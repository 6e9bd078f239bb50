page_parts = files(
  'page.html',
  'page.css',
  'views.css',
  'main.js',
  'parts/bars.js',
  'parts/chart.js',
  'parts/dom.js',
  'parts/format.js',
  'parts/log_scale.js',
  'parts/report.js',
  'parts/table.js',
  'views/causes.js',
  'views/curves.js',
  'views/flow.js',
  'views/flow_waterfall.js',
  'views/funnel.js',
  'views/groups.js',
  'views/headline.js',
  'views/hops.js',
  'views/period_tree.js',
  'views/period_waterfall.js',
  'views/periods.js',
  'views/slowest.js',
  'views/timeline.js',
  'views/trigger.js',
)

uplot = meson.current_source_dir() / get_option('uplot')
page_arguments = []
uplot_files = []
if import('fs').is_file(uplot / 'dist/uPlot.iife.min.js')
  page_arguments = [uplot, page_parts]
  uplot_files = files(uplot / 'dist/uPlot.iife.min.js', uplot / 'dist/uPlot.min.css')
endif
summary('--html (needs uPlot)', page_arguments.length() > 0, bool_yn: true)

html_page = custom_target('html_page',
  output: 'html_page.c',
  depend_files: uplot_files,
  command: [find_program('python3'), '-B', files('embed.py'), '@OUTPUT@', page_arguments])

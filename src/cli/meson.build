# What needs json-c. main.c lists these commands under EOSIN_SESSIONS.
session_commands = []
if json_c.found()
  session_commands = declare_dependency(compile_args: '-DEOSIN_SESSIONS', dependencies: control,
    sources: files(
      'client.c',
    ))
endif

eosin = executable('eosin',
  'arguments.c',
  'check.c',
  'diff.c',
  'export.c',
  'export_target.c',
  'flow_options.c',
  'flows.c',
  'help.c',
  'html_report.c',
  'info.c',
  'levels.c',
  'main.c',
  'output.c',
  'period_older.c',
  'period_options.c',
  'periods.c',
  'print.c',
  'program.c',
  'propose.c',
  'reading.c',
  'record.c',
  'record_options.c',
  'record_summary.c',
  'rule_options.c',
  html_page,
  c_args: '-DEOSIN_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [session_commands, core],
  install: true)

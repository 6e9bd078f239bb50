core_sources += files(
  'admission.c',
  'evidence.c',
  'firing.c',
  'json_line.c',
  'rule_needs.c',
  'shell_command.c',
  'snapshot_action.c',
  'snapshot_space.c',
  'trigger.c',
  'trigger_actions.c',
  'watcher.c',
)

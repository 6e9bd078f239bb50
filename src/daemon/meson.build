daemon_sources = files(
  'channel_requests.c',
  'daemon.c',
  'describe.c',
  'description.c',
  'listener.c',
  'measure.c',
  'measure_figures.c',
  'measure_meter.c',
  'members.c',
  'peer.c',
  'programs.c',
  'registry.c',
  'request.c',
  'session_requests.c',
  'state.c',
)

daemon = declare_dependency(dependencies: control,
  link_with: static_library('daemon', daemon_sources, c_args: control_arguments,
    dependencies: control))

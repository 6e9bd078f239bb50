core_sources += files(
  'live.c',
  'live_address.c',
  'live_call.c',
  'live_client.c',
  'live_peer.c',
  'live_server.c',
  'live_stream.c',
  'live_viewer.c',
)

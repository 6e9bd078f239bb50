core_dependencies += dependency('threads')
core_sources += files(
  'folder_sink.c',
  'framer.c',
  'mailbox.c',
  'owner.c',
  'parcel.c',
  'parcel_reader.c',
  'queue.c',
  'worker.c',
)

mock_sources += files('callback.c', 'capture.c', 'command.c', 'dependencies.c', 'event.c',
  'ipc_event.c', 'launch_attributes.c', 'output.c', 'scheduler.c', 'stream.c', 'stream_name.c',
  'submit.c', 'sync.c', 'transfer.c', 'value.c', 'workers.c')

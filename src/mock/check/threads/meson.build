# Races between the threads of a launch.
detector_sources = files('detector.c', 'harmless.c', 'line.c', 'order.c', 'shared_shadow.c', 'tally.c', 'thread_clock.c')
mock_sources += detector_sources + files('describe.c')

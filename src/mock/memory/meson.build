mock_sources += files('array.c', 'host_pages.c', 'pool.c', 'range.c', 'region.c', 'storage.c')

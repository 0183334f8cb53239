feed = declare_dependency(
  dependencies: client,
  link_with: static_library('feed', files(
    'batcher.c', 'cache.c', 'counter.c', 'feeder.c', 'intake.c', 'pool.c', 'roster.c', 'site.c',
    'source.c', 'uplinks.c',
  ), dependencies: client))

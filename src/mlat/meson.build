mlat_needs = [client, modes, http, cc.find_library('cxsparse', has_headers: 'suitesparse/cs.h')]
mlat = declare_dependency(
  dependencies: mlat_needs,
  link_with: static_library('mlat', files(
    'adsb.c', 'atmosphere.c', 'beacon.c', 'clock.c', 'engine.c', 'health.c', 'live.c', 'locate.c',
    'metrics.c', 'network.c', 'quantile.c', 'registry.c', 'replay.c', 'solver.c', 'summary.c',
    'sync.c', 'timebases.c', 'track.c', 'traffic.c',
  ), c_args: '-fno-math-errno', dependencies: mlat_needs))

harness_sources = files(
  'beast_file.c', 'cores.c', 'feeders.c', 'fleet.c', 'histogram.c', 'ledger.c', 'main.c', 'peer.c',
  'plain.c', 'progress.c', 'recording.c', 'report.c', 'run.c', 'settings.c', 'sketch.c',
  'source_replay.c', 'source_world.c', 'subscribers.c', 'target.c', 'traffic.c', 'visitors.c',
)
harness_needs = [client, region, sim, dependency('libxxhash')]

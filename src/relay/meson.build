relay_needs = [region, dependency('libxxhash').partial_dependency(compile_args: true)]

# Without the threads and the kernel, which the simulation in the tests replaces.
relay_core = declare_dependency(
  dependencies: relay_needs,
  link_with: static_library('relay_core', files(
    'admission.c', 'catch_up.c', 'census.c', 'connection.c', 'counters.c', 'dedup.c', 'dialogue.c',
    'envelope.c', 'fanout.c', 'greeting.c', 'hub.c', 'identities.c', 'inbound.c', 'ingest.c',
    'outbound.c', 'policy.c', 'receivers.c', 'region_sets.c', 'shard.c', 'sieve.c', 'sink.c',
    'verdict.c',
  ), dependencies: relay_needs))

threads_need = [relay_core, dependency('liburing', version: '>= 2.3')]
relay = declare_dependency(
  dependencies: threads_need,
  link_with: static_library('relay', files('relay.c', 'ring.c'), dependencies: threads_need))

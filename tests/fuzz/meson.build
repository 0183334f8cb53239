# Each target is NAME.c here, with what it links.
fuzz_targets = {
  'beast': wire,
  'capture': wire,
  'feed_cache': feed,
  'feed_intake': feed,
  'formats': sub,
  'typed': client,
  'mlat': declare_dependency(sources: files('../unit/mlat_mischief.c'), dependencies: mlat_trials),
  'modes': modes,
  'options': base,
  'proxy': wire,
  'records': wire,
  'region': region,
  'session': wire,
  'values': wire,
  'bans': service,
  'ovx': ovx,
  'verifier': declare_dependency(sources: files('../unit/lanes_sample.c'), dependencies: lanes),
}

foreach name, needs : fuzz_targets
  executable('fuzz-' + name, name + '.c', dependencies: needs, link_args: '-fsanitize=fuzzer')
endforeach

# Each target is NAME.c here, with what it links.
fuzz_targets = {
  'ovx': ovx,
  'verifier': declare_dependency(sources: files('../unit/lanes_sample.c'), dependencies: lanes),
}

foreach name, needs : fuzz_targets
  executable('fuzz-' + name, name + '.c', dependencies: needs, link_args: '-fsanitize=fuzzer')
endforeach

cli_sources = files('cli.c', 'keys.c', 'main.c')
cli_needs = [wire]

cli_sources += files('ctl.c', 'json_table.c', 'secret.c')
cli_needs += ovx

if with_relay
  cli_sources += files('demo.c')
  cli_needs += demo
  cli_sources += files('relay.c')
  cli_needs += [service, declare_dependency(compile_args: '-DTALLYHO_WITH_RELAY')]
  cli_sources += files('mlat.c')
  cli_needs += mlat
  if not sanitized
    cli_needs += dependency('jemalloc')
  endif
endif

cli_sources += files('feed.c', 'inspect.c', 'sub.c')
cli_needs += [feed, sub]

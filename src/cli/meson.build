cli_sources = files('cli.c', 'ctl.c', 'feed.c', 'inspect.c', 'json_table.c', 'keys.c', 'main.c',
                    'secret.c', 'sub.c')
cli_needs = [feed, ovx, sub]

# What a build with the relay adds.
server_sources = []
server_needs = []
if with_relay
  server_sources = files('demo.c', 'mlat.c', 'relay.c')
  server_needs = [demo, mlat, service, declare_dependency(compile_args: '-DTALLYHO_WITH_RELAY')]
  if not sanitized
    server_needs += dependency('jemalloc')
  endif
endif

cli_sources = files('cli.c', 'keys.c', 'main.c')
cli_needs = [wire]

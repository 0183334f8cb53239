cli_sources = files('cli.c', 'keys.c', 'main.c')
cli_needs = [wire]

cli_sources += files('ctl.c', 'json_table.c', 'secret.c')
cli_needs += ovx

assets = custom_target(
  output: 'assets.c',
  input: files('page/chart.js', 'page/common.js', 'page/icon.svg', 'page/index.html',
               'page/main.js', 'page/map.js', 'page/style.css', 'page/table.js', 'page/world.json'),
  command: [find_program('python3'), files('embed.py'), '@OUTPUT@', '@INPUT@'])

status = declare_dependency(
  dependencies: [relay, http],
  link_with: static_library('status', assets, files(
    'history.c', 'roll.c', 'rows.c', 'site.c', 'summary.c',
  ), dependencies: [relay, http]))

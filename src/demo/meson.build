demo_needs = [feed, sim, sub]
demo = declare_dependency(
  dependencies: demo_needs,
  link_with: static_library('demo', files(
    'child.c', 'demo.c', 'figures.c', 'servers.c', 'stations.c',
  ), dependencies: demo_needs))

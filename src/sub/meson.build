sub = declare_dependency(
  dependencies: client,
  link_with: static_library('sub', files(
    'findings.c', 'format.c', 'ledger.c', 'output.c', 'subscriber.c',
  ), dependencies: client))

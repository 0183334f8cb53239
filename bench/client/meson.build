executable('bench-inspect', 'inspect.c', '../harness/plain.c', include_directories: '..',
           dependencies: [client, sim])

# The unit tests play the same scenes.
mlat_trials = declare_dependency(
  include_directories: include_directories('.'),
  dependencies: [mlat, sim],
  link_with: static_library('mlat-trials', files('scene.c', 'score.c', 'trial.c'),
                            dependencies: [mlat, sim]))

executable('bench-mlat', files(
  'cost.c', 'cost_capture.c', 'cost_live.c', 'locards.c', 'main.c', 'skies.c',
  '../harness/cores.c', '../harness/target.c',
), dependencies: mlat_trials)

title: Six squeeze-excitation residual blocks on TAU 2019
source: Naranjo-Alcazar 2020, thesis, Annex A, Table 3
sweep:
  task: task1
  edition: 2019a
  system: se-resnet
  settings: {protocol: paper}
  grid:
    network.block: [residual, standard, post, post-elu, standard-post, standard-post-elu]
  seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
figures: {accuracy: 100}
clips: {2019a: 4185}
published:
  residual: {accuracy: [74.51, 0.65]}
  standard: {accuracy: [75.16, 0.33]}
  post: {accuracy: [75.84, 0.65]}
  post-elu: {accuracy: [75.81, 0.47]}
  standard-post: {accuracy: [76.72, 0.59]}
  standard-post-elu: {accuracy: [76.00, 0.55]}
test: McNemar
hours: 6
demo:
  only: [residual, post]
  settings: {duration: 1, network.width: 4, network.time_pools: [2, 2, 2], training.epochs: 4}

title: A squeeze-excitation residual network on gammatone bands, TAU 2020 Mobile
source: Naranjo-Alcazar et al. 2020, DCASE Task 1 report
sweep:
  task: task1
  edition: 2020a
  settings: {protocol: paper}
  grid:
    system: [se-resnet]
figures: {accuracy: 100}
clips: {2020a: 2968}
published:
  se-resnet: {accuracy: 65.1}
hours: 9
demo:
  settings: {duration: 1, network.width: 4, network.time_pools: [2, 2, 2], training.epochs: 4}

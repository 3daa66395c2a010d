title: Network width, input channels and ensembles on TAU 2019
source: Perez-Castanos et al. 2019, arXiv 1906.04591
sweep:
  task: task1
  edition: 2019a
  system: vgg
  settings: {protocol: paper}
  grid:
    features.channels: [mono, lrd, hp, hpm, hpd, hplr]
    network.width: [16, 32, 64]
ensembles:
  hpd mean: {members: [hpd width=16, hpd width=32, hpd width=64], method: mean}
  hpd geometric: {members: [hpd width=16, hpd width=32, hpd width=64], method: geometric}
  hpd owa: {members: [hpd width=16, hpd width=32, hpd width=64], method: owa}
figures: {accuracy: 100}
clips: {2019a: 4185}
published:
  hpd mean: {accuracy: 76.84}
  hpd geometric: {accuracy: 76.84}
  hpd owa: {accuracy: 76.84}
hours: 12
notes:
  - only the abstract was available; its one figure, for the best system, stands beside each ensemble
demo:
  only: [hpd]
  settings: {duration: 0.5, network.time_pools: [2, 2, 2], training.epochs: 2}

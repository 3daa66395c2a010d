title: Squeeze-excitation ratios in SELDnet, TAU-NIGENS 2020
source: Naranjo-Alcazar et al. 2020, arXiv 2006.14436
sweep:
  task: task3
  edition: 2020-mic
  system: se-seldnet
  variants:
    baseline: {system: baseline}
    ratio=0: {network.ratio: 0}
    ratio=1: {network.ratio: 1}
    ratio=2: {network.ratio: 2}
    ratio=4: {network.ratio: 4}
    ratio=8: {network.ratio: 8}
    ratio=16: {network.ratio: 16}
figures: {er: 1, f: 100, le: 1, lr: 100}
clips: {2020-mic: 100}
published:
  baseline: {er: 0.78, f: 31.4, le: 27.3, lr: 59.0}
  ratio=0: {er: 0.68, f: 42.3, le: 22.5, lr: 65.1}
  ratio=1: {er: 0.70, f: 39.2, le: 23.5, lr: 63.6}
  ratio=2: {er: 0.69, f: 40.4, le: 23.2, lr: 62.1}
  ratio=4: {er: 0.68, f: 40.9, le: 23.3, lr: 65.0}
  ratio=8: {er: 0.69, f: 40.8, le: 23.5, lr: 63.8}
  ratio=16: {er: 0.69, f: 40.7, le: 23.3, lr: 62.8}
hours: 8
demo:
  only: [ratio=0, ratio=1]
  settings: {training.epochs: 8}

title: Convolutional autoencoders on gammatone bands, DCASE 2020 Task 2
source: after Perez-Castanos et al. 2020, arXiv 2006.15321
sweep:
  task: task2
  edition: 2020
  variants:
    baseline: {system: baseline}
    unsupervised: {system: gammatone-ae}
    semi-supervised: {system: gammatone-ae, classification: 0.3}
figures: {auc: 100, pauc: 100}
clips: {"2020": 1}
hours: 40
notes:
  - the paper's text was not available, so no figure is quoted
demo:
  only: [unsupervised, semi-supervised]
  settings: {training.epochs: 3}

title: Autoencoders on open-set acoustic scenes, TAU 2019
source: Naranjo-Alcazar 2020, thesis, Annex B, Table 7
sweep:
  task: task1
  edition: 2019c
  variants:
    baseline: {system: baseline}
    unsupervised: {system: autoencoder, network.semi_supervised: false}
    semi-supervised: {system: autoencoder}
figures: {score: 100, known_accuracy: 100, unknown_accuracy: 100}
# No source gives this split; its known scenes alone are taken to be those of 2019a.
clips: {2019c: 4185}
published:
  baseline: {score: 48.7, known_accuracy: 54.2, unknown_accuracy: 43.1}
  unsupervised: {score: 54.1, known_accuracy: 39.3, unknown_accuracy: 69.0}
  semi-supervised: {score: 39.6, known_accuracy: 53.5, unknown_accuracy: 25.8}
hours: 8
demo:
  only: [unsupervised, semi-supervised]
  settings: {duration: 1, network.filters: [4, 4], network.epochs: 3, training.epochs: 5}

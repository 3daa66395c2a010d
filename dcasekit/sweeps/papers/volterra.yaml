title: A Volterra layer against a plain convolution on Speech Commands
source: Alyafawi 2023, thesis, Table 4.1
sweep:
  task: classify
  dataset: speech_commands
  grid:
    training.epochs: [10, 20, 30]
    system: [conv1d, volterra]
  seeds: [0, 1, 2, 3, 4]
figures: {share_correct: 100, accuracy: 100}
clips: {speech_commands: 6800}
published:
  epochs=10 conv1d: {share_correct: 60.02}
  epochs=10 volterra: {share_correct: 64.91}
  epochs=20 conv1d: {share_correct: 63.05}
  epochs=20 volterra: {share_correct: 76.53}
  epochs=30 conv1d: {share_correct: 70.01}
  epochs=30 volterra: {share_correct: 82.58}
compared_within: [epochs=10, epochs=20, epochs=30]
hours: 0.5
notes:
  - the thesis holds out 5 % of the clips; we test on the dataset's list, whose speakers are unseen
demo:
  only: [epochs=10]

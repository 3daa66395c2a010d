title: Six residual blocks on raw waveforms
source: Naranjo-Alcazar 2020, thesis, Annex C, Tables 1 and 2
sweep:
  task: classify
  system: m34-res
  grid:
    dataset: [esc10, urbansound8k]
    features.normalisation: [scalemax, standard]
    network.block: [RB1, RB2, RB3, RB4, RB5, RB6]
  seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
  folds: each
figures: {share_correct: 1}
clips: {esc10: 400, urbansound8k: 8732}
test: Friedman
compared_within: [esc10, urbansound8k, scalemax, standard]
hours: {esc10: 1, urbansound8k: 40}
notes:
  - as in the paper, each fold of each repetition is a block of the test, which overstates its evidence
  - the paper repeats ESC-10 ten times and UrbanSound8K five times
demo:
  only: [esc10 scalemax RB1, esc10 scalemax RB4, esc10 scalemax RB5]
  settings: {training.epochs: 5, network.width: 2, duration: 0.25}
published:
  esc10 scalemax RB1: {share_correct: [0.77, 0.02]}
  esc10 scalemax RB2: {share_correct: [0.75, 0.01]}
  esc10 scalemax RB3: {share_correct: [0.68, 0.06]}
  esc10 scalemax RB4: {share_correct: [0.79, 0.02]}
  esc10 scalemax RB5: {share_correct: [0.56, 0.05]}
  esc10 scalemax RB6: {share_correct: [0.74, 0.02]}
  esc10 standard RB1: {share_correct: [0.75, 0.05]}
  esc10 standard RB2: {share_correct: [0.79, 0.01]}
  esc10 standard RB3: {share_correct: [0.59, 0.05]}
  esc10 standard RB4: {share_correct: [0.75, 0.05]}
  esc10 standard RB5: {share_correct: [0.58, 0.04]}
  esc10 standard RB6: {share_correct: [0.79, 0.01]}
  urbansound8k scalemax RB1: {share_correct: [0.68, 0.01]}
  urbansound8k scalemax RB2: {share_correct: [0.68, 0.00]}
  urbansound8k scalemax RB3: {share_correct: [0.64, 0.02]}
  urbansound8k scalemax RB4: {share_correct: [0.68, 0.00]}
  urbansound8k scalemax RB5: {share_correct: [0.68, 0.01]}
  urbansound8k scalemax RB6: {share_correct: [0.68, 0.01]}
  urbansound8k standard RB1: {share_correct: [0.68, 0.01]}
  urbansound8k standard RB2: {share_correct: [0.68, 0.01]}
  urbansound8k standard RB3: {share_correct: [0.59, 0.03]}
  urbansound8k standard RB4: {share_correct: [0.69, 0.01]}
  urbansound8k standard RB5: {share_correct: [0.68, 0.01]}
  urbansound8k standard RB6: {share_correct: [0.68, 0.01]}

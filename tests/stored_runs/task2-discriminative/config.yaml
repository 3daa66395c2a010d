duration: 1.0
channel: 0
held_out_share: 0.1
threshold_quantile: 0.9
sample_rate: 16000
network:
  n_fft: 128
  widths:
  - 4
  spectrum_width: 2
  embedding: 4
  centres: 16
  momentum: 0.9
mixup_chance: 0.5
fewest_classes: 8
fewest_steps: 2
statistics: 1.0
training:
  epochs: 2
  batch_size: 8
  learning_rate: 0.001
  weight_decay: 0.01
  schedule: constant
  warmup_share: 0.1
  plateau_patience: 20
  plateau_factor: 0.5
  min_learning_rate: 1.0e-06
  stop_patience: null
  keep: last
  watch: validation
  validation_share: 0.0
  xla: auto

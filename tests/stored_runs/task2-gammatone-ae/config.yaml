duration: 1.0
channel: 0
held_out_share: 0.1
threshold_quantile: 0.9
features:
  kind: gammatone
  channels: mono
  sample_rate: 16000
  win_length: null
  hop_length: null
  n_bands: 8
  fmin: 80.0
  floor: 1.0e-10
network:
  filters:
  - 2
  bottleneck: 2
  dropout: 0.0
  momentum: 0.99
  pooling: max
classification: 0.0
training:
  epochs: 1
  batch_size: 32
  learning_rate: 0.001
  weight_decay: 0.0
  schedule: plateau
  warmup_share: 0.1
  plateau_patience: 20
  plateau_factor: 0.75
  min_learning_rate: 1.0e-06
  stop_patience: 50
  keep: best
  watch: validation
  validation_share: 0.1
  xla: auto

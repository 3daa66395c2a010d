duration: 1.0
channel: 0
held_out_share: 0.1
threshold_quantile: 0.9
features:
  kind: log-mel
  channels: mono
  sample_rate: 16000
  n_fft: 1024
  win_length: null
  hop_length: 512
  window: hann
  framing: centred
  power: 2
  n_mels: 8
  fmin: 0.0
  fmax: null
  mel_scale: slaney
  area_norm: true
  log: db
  offset: 0.0
  floor: 2.220446049250313e-16
  top_db: null
  clamp: null
network:
  context: 5
  hidden:
  - 8
  bottleneck: 2
  momentum: 0.99
scoring: mahalanobis
training:
  epochs: 2
  batch_size: 256
  learning_rate: 0.001
  weight_decay: 0.0
  schedule: constant
  warmup_share: 0.1
  plateau_patience: 20
  plateau_factor: 0.5
  min_learning_rate: 1.0e-06
  stop_patience: null
  keep: last
  watch: validation
  validation_share: 0.0
  xla: false

features:
  kind: log-mel
  channels: mono
  sample_rate: 16000
  n_fft: 2048
  win_length: 640
  hop_length: 3200
  window: hann
  framing: centred
  power: 2
  n_mels: 16
  fmin: 0.0
  fmax: null
  mel_scale: slaney
  area_norm: true
  log: db
  offset: 0.0
  floor: 1.0e-10
  top_db: null
  clamp: null
duration: 4.0
padding: silence
scaling: band
network:
  hidden:
  - 8
  filters:
  - 2
  - 2
  bottleneck: 8
  dropout: 0.1
  momentum: 0.99
  pooling: mean
  semi_supervised: true
  epochs: 3
augmentation:
  time_shift: 0.0
  time_stretch: 0.0
  band_shift: 0
  gain: 0.0
  equaliser: 0.0
  mixup: 0.0
  masks: 0
  band_mask_share: 0.125
  time_mask_share: 0.15
  crop_frames: 0
training:
  epochs: 3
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
  watch: loss
  validation_share: 0.0
  xla: auto
unknown_threshold: 0.5
protocol: strict
episodes:
  shots:
  - 1
  openness:
  - low
  sets:
  - full
  repeats: 1
  folds: null

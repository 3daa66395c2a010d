features:
  kind: spatial
  channels: each
  sample_rate: 24000
  n_fft: 1024
  win_length: 960
  hop_length: 480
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
  floor: 1.0e-10
  top_db: 80.0
  clamp: null
  cue: balance
duration: 1.0
network:
  widths:
  - 2
  - 2
  size: 4
  blocks: 1
  heads: 1
  kernel_size: 7
  dropout: 0.05
  momentum: 0.9
loss:
  kind: adpit
  activity: 0.2
  relative_distance: 0.3
augmentation:
  time_shift: 0.5
  time_stretch: 0.0
  band_shift: 2
  gain: 6.0
  equaliser: 3.0
  mixup: 0.0
  masks: 1
  band_mask_share: 0.125
  time_mask_share: 0.0
  channel_swap: true
training:
  epochs: 1
  batch_size: 4
  last_batch: dropped
  learning_rate: 0.002
  weight_decay: 0.05
  schedule: cosine
  warmup_share: 0.1
  plateau_patience: 20
  plateau_factor: 0.5
  min_learning_rate: 1.0e-06
  stop_patience: null
  keep: last
  watch: validation
  validation_share: 0.1
  xla: false
threshold: 0.02
official_synthetic: true
extra:
  folder: null
protocol: strict

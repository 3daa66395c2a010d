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
  cue: none
duration: 1.0
network:
  filters: 2
  ratio: 1
  band_pools:
  - 4
  gru_units: 4
  attention_blocks: 2
  heads: 2
  dropout: 0.05
  momentum: 0.9
loss:
  kind: adpit
  activity: 0.0
  relative_distance: 0.0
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
  channel_swap: false
training:
  epochs: 1
  batch_size: 4
  last_batch: dropped
  learning_rate: 0.001
  weight_decay: 0.0
  schedule: constant
  warmup_share: 0.1
  plateau_patience: 20
  plateau_factor: 0.5
  min_learning_rate: 1.0e-06
  stop_patience: null
  keep: best
  watch: validation
  validation_share: 0.1
  xla: false
threshold: 0.02
official_synthetic: true
extra:
  folder: null
protocol: strict

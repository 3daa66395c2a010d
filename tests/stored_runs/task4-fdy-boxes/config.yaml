features:
  kind: log-mel
  channels: mono
  sample_rate: 16000
  n_fft: 512
  win_length: null
  hop_length: 512
  window: hamming-symmetric
  framing: reflected
  power: 1
  n_mels: 16
  fmin: 0.0
  fmax: null
  mel_scale: htk
  area_norm: false
  log: db
  offset: 0.0
  floor: 1.0e-05
  top_db: null
  clamp:
  - -50.0
  - 80.0
embeddings:
  kind: none
duration: 1.0
scaling: clip
network:
  channels:
  - 4
  - 4
  time_pools:
  - 2
  activation: silu
  momentum: 0.9
  conv_dropout: 0.2
  dynamic: true
  kernels: 4
  temperature: 31.0
  fusion: joined
  span_dropout: 16
  hta_blocks: 0
  gru_units: 4
  gru_layers: 1
  dropout: 0.2
  pooling: attention
mix:
  maestro: 12
  synthetic: 12
  strong: 12
  weak: 12
  unlabeled: 12
losses:
  weak: 1.0
  consistency: 2.0
  self_consistency: 0.0
  teacher_decay: 0.999
  teacher_sees: same
  agreement: squared
augmentation:
  time_shift: 0.5
  time_stretch: 0.0
  band_shift: 0
  gain: 0.0
  equaliser: 3.0
  mixup: 0.2
  masks: 0
  band_mask_share: 0.125
  time_mask_share: 0.15
  mixup_chance: 0.5
  cutmix_chance: 0.0
  fader: 0.0
training:
  epochs: 2
  batch_size: 10
  learning_rate: 0.005
  weight_decay: 0.05
  schedule: cosine
  warmup_share: 0.1
  plateau_patience: 20
  plateau_factor: 0.5
  min_learning_rate: 1.0e-06
  stop_patience: null
  keep: last
  watch: validation
  validation_share: 0.15
  xla: false
  steps: 2
  decay_share: 0.0
  clip_norm: 5.0
postprocessing:
  method: tuned
  median_frames:
  - 7

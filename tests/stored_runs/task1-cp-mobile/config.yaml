features:
  kind: log-mel
  channels: mono
  sample_rate: 32000
  n_fft: 4096
  win_length: 3072
  hop_length: 500
  window: hann
  framing: reflected
  power: 2
  n_mels: 8
  fmin: 0.0
  fmax: null
  mel_scale: htk
  area_norm: false
  log: ln
  offset: 1.0e-05
  floor: 1.0e-10
  top_db: null
  clamp: null
duration: 1.0
frames: 65
padding: repeat
scaling: global
network:
  width: 4
  growth: 1.0
  expansion: 1.0
  momentum: 0.9
augmentation:
  time_shift: 0.1
  time_stretch: 0.0
  band_shift: 0
  gain: 0.0
  equaliser: 0.0
  mixup: 0.0
  masks: 1
  band_mask_share: 0.1875
  time_mask_share: 0.0
  crop_frames: 0
  noise: 0.0
  mixstyle: 0.4
impulse_responses:
  folder: null
  chance: 0.6
distillation:
  folder: null
  teacher: null
  heritage: []
  weight: 0.9
  temperature: 2.0
training:
  epochs: 2
  batch_size: 256
  last_batch: dropped
  learning_rate: 0.005
  weight_decay: 0.0001
  schedule: cosine
  warmup_share: 0.05
  plateau_patience: 20
  plateau_factor: 0.5
  min_learning_rate: 1.0e-06
  stop_patience: null
  keep: last
  watch: validation
  validation_share: 0.0
  xla: auto
precision: int8
unknown_threshold: null
keywords: []
folds: []
protocol: strict
subsets:
- 100
device_tuning:
  epochs: 0
  learning_rate: 0.0005
oversize: false

features:
  kind: waveform
  sample_rate: 8000
  normalisation: none
duration: 0.1
frames: null
padding: silence
scaling: none
network:
  quadratic: true
  filters: 2
  kernel_size: 3
  hidden:
  - 2
  dropout: 0.3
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
  noise: 0.0
  mixstyle: 0.0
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
  batch_size: 100
  last_batch: smaller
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
precision: float32
unknown_threshold: null
keywords: []
folds: []
protocol: strict

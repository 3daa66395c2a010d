duration: 1.0
channel: 0
held_out_share: 0.1
threshold_quantile: 0.9
features:
  kind: yamnet
  model: null
  hop_length: 7800

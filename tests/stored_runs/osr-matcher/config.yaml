episodes:
  shots:
  - 1
  openness:
  - low
  sets:
  - full
  repeats: 1
  folds: null

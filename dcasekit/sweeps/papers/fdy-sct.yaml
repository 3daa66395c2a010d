title: FDY-CRNN with self-consistency against the 2024 baseline
source: Niu et al. 2024, Task 4 report, Tables 1 and 2
sweep:
  task: task4
  edition: 2024
  grid:
    system: [baseline, fdy-sct]
  seeds: [0, 1, 2]
figures: {psds1_50: 1, psds1: 1, mpauc: 1, energy_kwh.training: 1, energy_kwh.test: 1}
# DESED's dev-test set, of which some audio is usually gone, and MAESTRO's windows.
clips: {"2024": 1168}
published:
  baseline: {psds1_50: 0.480, psds1: 0.490, mpauc: 0.730, energy_kwh.training: 1.666, energy_kwh.test: 0.143}
  fdy-sct: {psds1_50: 0.493, psds1: 0.532, mpauc: 0.657, energy_kwh.training: 3.273, energy_kwh.test: 0.062}
hours: 60
notes:
  - energy depends on the hardware, and the report's was a GPU
demo:
  settings: {training.epochs: 1, training.steps: 20}

import sys

from benchmarks import (
    alarms,
    commands,
    corpora,
    defaults,
    detectors,
    end_to_end,
    events,
    features,
    full_size,
    localizers,
    machines,
    training,
    waveforms,
)
from common.parallel import cores

PARTS = {
    "features": features.report,
    "training": training.report,
    "defaults": defaults.report,
    "commands": commands.report,
    "events": events.report,
    "detectors": detectors.report,
    "alarms": alarms.report,
    "localizers": localizers.report,
    "waveforms": waveforms.report,
    "full_size": full_size.report,
    "machines": machines.report,
    "end_to_end": end_to_end.report,
    "corpora": corpora.report,
}

if __name__ == "__main__":
    print(f"{cores()} cores")
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()

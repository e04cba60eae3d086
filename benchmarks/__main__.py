"""Run the benchmarks: ``python -m benchmarks`` for the speed ratios, or name others, or ``all``."""

import os
import subprocess
import sys

TOPICS = (
    "speed",
    "limits",
    "policies",
    "no_graph",
    "wet_lab",
    "proxy",
    "paper",
    "scaling",
    "paired_test",
    "design",
    "advice",
    "decisions",
)

asked = sys.argv[1:] or ["speed"]
for topic in TOPICS if asked == ["all"] else asked:
    if topic not in TOPICS:
        sys.exit(f"unknown benchmark {topic!r}; choose from all, {', '.join(TOPICS)}")
    print(f"\n# {topic}", flush=True)
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run([sys.executable, "-m", f"benchmarks.{topic}"], env=one_thread, check=True)

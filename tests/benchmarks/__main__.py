"""Runs every benchmark, or those named, one after another. Run it on a quiet machine."""

import importlib
import sys
from pathlib import Path

names = sys.argv[1:] or sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)
sys.argv[1:] = []
for name in names:
    print(f"\n== {name} ==", flush=True)
    importlib.import_module(f"benchmarks.bench_{name}").main()

"""`python -m benchmarks [SUITE...]`, in an environment that has the peers. `benchmarks/run.sh` makes one."""

from __future__ import annotations

import argparse
import importlib
import json
import subprocess
import sys
from pathlib import Path

from benchmarks import report
from benchmarks.measuring import Result

HERE = Path(__file__).parent
RESULTS = HERE.parent / "build" / "benchmarks"
SUITES = sorted(path.stem for path in (HERE / "suites").glob("[a-z]*.py"))


def run_suite(name: str) -> None:
    suite = importlib.import_module(f"benchmarks.suites.{name}")
    print(f"\n{name}")
    results = []
    for result in suite.run():
        print("  " + report.line(result), flush=True)
        results.append(result)
    RESULTS.mkdir(parents=True, exist_ok=True)
    (RESULTS / f"{name}.json").write_text(json.dumps({"method": suite.__doc__, "results": results}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of: {', '.join(SUITES)} (default: all)")
    parser.add_argument("--write-docs", action="store_true", help="rewrite docs/performance.md from the latest results")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"unknown suite: {', '.join(unknown)}")
    if len(options.suites) == 1:
        run_suite(options.suites[0])
    else:  # each in a process of its own, so that one's threads and caches do not slow the next
        for name in options.suites or SUITES:
            subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)
    if options.write_docs:
        stored = {name: json.loads(path.read_text()) for name in SUITES if (path := RESULTS / f"{name}.json").exists()}
        suites = [report.Suite(data["method"], [Result(*row) for row in data["results"]]) for data in stored.values()]
        report.write_page(suites, HERE.parent / "docs")


main()

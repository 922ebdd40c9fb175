#!/usr/bin/env bash
# Runs the benchmarks beside the peers, which get an environment of their own. Arguments go to `python -m benchmarks`.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ ! -f .venv-benchmarks/ready ]; then
  python3 -m venv .venv-benchmarks
  .venv-benchmarks/bin/pip install --editable ".[native,text]" --requirement benchmarks/requirements.txt
  touch .venv-benchmarks/ready
fi
# These two would hold NumPy's BLAS to an older processor's kernels.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
# An editable install has no bytecode until Python may write it.
unset PYTHONDONTWRITEBYTECODE
TF_CPP_MIN_LOG_LEVEL=3 exec .venv-benchmarks/bin/python -m benchmarks "$@"

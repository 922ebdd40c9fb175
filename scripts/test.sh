#!/usr/bin/env bash
# Runs the tests in .venv, installing first if that has not been done. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

[ -x .venv/bin/pytest ] || scripts/install.sh
source .venv/bin/activate
python -m pytest -n auto "$@"

#!/usr/bin/env bash
# Runs the tests in .venv, installing first if that has not been done. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

# A user may have added pytest alone to .venv. Only the development tools bring this command.
[ -x .venv/bin/lint-imports ] || scripts/install.sh
source .venv/bin/activate
python -m pytest -n auto "$@"

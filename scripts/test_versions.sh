#!/usr/bin/env bash
# Runs the tests on the oldest or the newest versions that pyproject.toml allows, and checks that both generate the
# committed bytes. Needs uv. Usage: test_versions.sh oldest|newest [PYTEST_ARGUMENT...]
set -euo pipefail
cd "$(dirname "$0")/.."

case "${1:-}" in
  oldest) python=3.11 resolution=lowest-direct ;;
  newest) python=3.15 resolution=highest ;;
  *) echo "usage: $0 oldest|newest [PYTEST_ARGUMENT...]" >&2 && exit 2 ;;
esac

uv venv --quiet --clear --python "${UV_PYTHON:-$python}" ".venv-$1"
source ".venv-$1/bin/activate"
uv pip install --quiet --python "$VIRTUAL_ENV" --resolution "$resolution" --editable ".[test]"
generate --check
python -m pytest "${@:2}"

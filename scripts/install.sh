#!/usr/bin/env bash
# Installs this checkout, with its development tools, into .venv.
set -euo pipefail
cd "$(dirname "$0")/.."

python3 -m venv .venv
.venv/bin/python -m pip install --quiet --editable ".[dev]"

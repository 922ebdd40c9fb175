#!/usr/bin/env bash
# The static checks that CI and pre-commit both run.
set -euo pipefail
cd "$(dirname "$0")/.."

ruff check .
ruff format --check .
mypy
lint-imports
generate --check
for project in examples/*/pyproject.toml; do
  (cd "$(dirname "$project")" && generate --check)
done

#!/usr/bin/env bash
# Regenerates the standard library, one category at a time. Arguments, such as --check, go to each call.
set -euo pipefail
cd "$(dirname "$0")/.."
for folder in opdefs/*/; do
  generate --category="$(basename "$folder")" "$@"
done
for project in examples/*/pyproject.toml; do
  (cd "$(dirname "$project")" && generate "$@")
done

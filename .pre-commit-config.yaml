repos:
  - repo: local
    hooks:
      - id: check
        name: ruff, mypy, import-linter and generate --check
        entry: scripts/check.sh
        language: system
        pass_filenames: false
        always_run: true

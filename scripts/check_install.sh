#!/usr/bin/env bash
# Installs the last commit as users do, from a wheel and from a git URL, and runs the demo away from the checkout.
# Needs uv, git and a package index.
set -euo pipefail

repository=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH VIRTUAL_ENV

# demo_from NAME REQUIREMENT
demo_from() (
    echo "== From $1"
    mkdir "$1" && cd "$1"
    uv venv --quiet
    uv pip install --quiet "$2"
    if ! .venv/bin/drivelike demo 2>stderr || [ -s stderr ] || [ ! -s drivelike-demo/report.html ]; then
        echo "FAILED from $1: $(cat stderr)" >&2
        exit 1
    fi
)

git clone --quiet "$repository" clone
uv build --quiet --out-dir dist clone
rm -rf clone
demo_from wheel "$work"/dist/*.whl
demo_from git "git+file://$repository"
echo "The demo runs from both."

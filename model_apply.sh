#!/bin/sh
# rc-cli's apply phase. It passes no arguments, so settings come from src/drivelike.toml, if there is one.
set -eu
cd "$(dirname "$0")"
if [ -f src/drivelike.toml ]; then set -- --config src/drivelike.toml "$@"; fi
exec drivelike apply data "$@"

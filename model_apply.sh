#!/bin/sh
# rc-cli's apply phase. It passes no arguments, so settings come from src/drivelike.toml, if there is one.
set -eu
cd "$(dirname "$0")"
out=data/model_apply_outputs
if [ $# -eq 0 ] && [ -d $out ] && [ ! -w $out ]; then
    echo "drivelike: uid $(id -u) cannot write to $out; on the host, run scripts/prepare_data.sh" >&2
    exit 1
fi
if [ -f src/drivelike.toml ]; then set -- --config src/drivelike.toml "$@"; fi
exec drivelike apply data "$@"

#!/bin/sh
# Readies a data folder for rc-cli. Run it once the inputs are in place; running it again does no harm.
#
#   scripts/prepare_data.sh [FOLDER]
set -eu
cd "${1:-$(dirname "$0")/../data}"

# The containers run as uid 1000, and git keeps no folder's mode.
for phase in build apply score; do
    mkdir -p "model_${phase}_outputs"
    chmod a+rwx "model_${phase}_outputs"
done

# rc-cli's scorer knows only new_ names. A link stays inside its folder, since each is a mount of its own.
for file in model_apply_inputs/eval_*.json model_score_inputs/eval_*.json; do
    [ -e "$file" ] || continue
    link=${file%/*}/new_${file#*/eval_}
    if [ ! -e "$link" ]; then
        ln -sf "${file#*/}" "$link"
    elif [ ! "$link" -ef "$file" ]; then
        echo "$PWD holds both $link and $file; remove the one not meant" >&2
        exit 1
    fi
done

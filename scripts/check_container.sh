#!/usr/bin/env bash
# Builds the image and runs it as rc-cli does: uid 1000, one mount for each folder, and no network.
# Fails on any byte on stderr, on anything compiled at run time, or on an image of 1.5 GB or more.
#
#   [ENGINE=docker|podman|buildah] scripts/check_container.sh [OPTION FOR THE BUILD]...
set -euo pipefail
cd "$(dirname "$0")/.."

ENGINE=${ENGINE:-docker}
IMAGE=${IMAGE:-drivelike-check}
MAX_MEGABYTES=1500

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# contained COMMAND [HOST_PATH:CONTAINER_PATH:MODE]... runs a shell command in a fresh container.
contained() {
    local command=$1 options=(--user 1000:1000) status=0
    for mount in "${@:2}"; do options+=(--volume "$mount"); done
    if [ "$ENGINE" = buildah ]; then
        local container
        container=$(buildah from --pull-never "$IMAGE")
        # Under chroot isolation, buildah itself would leave the network on.
        unshare --net buildah run --network host "${options[@]}" "$container" -- sh -c "$command" || status=$?
        buildah rm "$container" >/dev/null
        return $status
    fi
    "$ENGINE" run --rm --network none "${options[@]}" "$IMAGE" sh -c "$command"
}

# cleanly COMMAND [MOUNT]... is `contained`, and must neither write to stderr nor compile.
cleanly() {
    echo "== $1"
    # The umask lets the host's user, whoever that is, delete the results.
    contained "umask 0 && touch /tmp/started && $1 && find \$NUMBA_CACHE_DIR \$JAX_COMPILATION_CACHE_DIR \
        -type f -newer /tmp/started -printf 'compiled at run time: %f\n' >&2" "${@:2}" 2>"$work/stderr" || fail "$(cat "$work/stderr")"
    [ ! -s "$work/stderr" ] || fail "stderr is not empty: $(cat "$work/stderr")"
}

folder() {
    echo "$work/data/$1:/home/app/data/$1:$2"
}

"$ENGINE" build --tag "$IMAGE" "$@" .

megabytes=$(contained "du --summarize --one-file-system --apparent-size --block-size=MB / 2>/dev/null | cut -dM -f1")
[ "$megabytes" -lt $MAX_MEGABYTES ] || fail "the image holds $megabytes MB"

mkdir -m 777 "$work/batch"
batch=$work/batch:/batch:rw
cleanly "drivelike demo /batch/demo" "$batch"
cleanly "drivelike build /batch/demo/history.csv --model /batch/model \
    && drivelike apply /batch/demo/stops.csv --model /batch/model --out /batch/plan.csv" "$batch"
[ -s "$work/batch/plan.csv" ] || fail "there is no plan.csv"
cleanly '{ DRIVELIKE_TOKEN=check drivelike serve --model /batch/model --host 0.0.0.0 >/tmp/log & } \
    && until grep -qs Serving /tmp/log; do kill -0 $! || exit; sleep 1; done && kill $! && wait $!' "$batch"

mkdir -p "$work"/data/model_{build,apply}_outputs
cp -r "$work"/batch/demo/model_{build,apply}_inputs "$work/data"
# Like a fresh clone, this src/ has the image's text with other dates.
cp -r src "$work/src"
chmod -R a+rX "$work/data" "$work/src"
scripts/prepare_data.sh "$work/data"
source=$work/src:/home/app/src:ro
cleanly model_build.sh "$source" "$(folder model_build_inputs ro)" "$(folder model_build_outputs rw)"
cleanly model_apply.sh "$source" "$(folder model_build_outputs ro)" \
    "$(folder model_apply_inputs ro)" "$(folder model_apply_outputs rw)"
cmp "$work"/{batch/demo,data}/model_apply_outputs/proposed_sequences.json ||
    fail "the two phases did not propose what the demo did"

echo "The image passes. It holds $megabytes MB."

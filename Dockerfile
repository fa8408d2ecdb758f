FROM python:3.14-slim-trixie AS dependencies

# For instance --build-arg EXTRAS="--extra parquet --extra roads"
ARG EXTRAS=""
WORKDIR /tmp/project
COPY pyproject.toml uv.lock ./
RUN python -m venv /tmp/tools \
    && /tmp/tools/bin/pip install --no-cache-dir uv \
    && /tmp/tools/bin/uv export --quiet --frozen --no-default-groups --no-emit-project \
        --extra serve $EXTRAS -o pinned.txt \
    && python -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir --require-hashes -r pinned.txt \
    && printf '#!/bin/sh\nexec python -m drivelike "$@"\n' > /opt/venv/bin/drivelike \
    && chmod 755 /opt/venv/bin/drivelike


FROM python:3.14-slim-trixie

COPY --from=dependencies /opt/venv /opt/venv
RUN groupadd --gid 1000 app \
    && useradd --uid 1000 --gid app --create-home app \
    && install -d -o app -g app /opt/cache /home/app/data

# rc-cli mounts its own src/ over ours, so the package runs from there and its caches live elsewhere.
# Kernels are compiled for any CPU, since the image may run on another machine than built it. JAX has no such
# choice: on another kind of CPU, it passes over its cache.
ENV PATH=/home/app:/opt/venv/bin:$PATH \
    PYTHONPATH=/home/app/src \
    PYTHONDONTWRITEBYTECODE=1 \
    PYTHONUNBUFFERED=1 \
    NUMBA_CACHE_DIR=/opt/cache/numba \
    NUMBA_CPU_NAME=generic \
    JAX_COMPILATION_CACHE_DIR=/opt/cache/jax \
    MPLCONFIGDIR=/opt/cache/matplotlib

USER app
WORKDIR /home/app
COPY --chown=app:app src src
COPY --chown=app:app model_build.sh model_apply.sh scripts/warm_caches.py ./
# A copy of the scripts from Windows may have CRLF, which sh cannot run.
RUN sed -i 's/\r$//' model_build.sh model_apply.sh
# Numba passes over a cache that it cannot write to, which `docker run --user` would make of this one.
RUN chmod 755 model_build.sh model_apply.sh && python warm_caches.py && chmod -R a+rwX /opt/cache

# For `drivelike serve`.
EXPOSE 3000
CMD ["/bin/bash"]

ARG PYTHON_IMAGE=python:3.13-slim

FROM ${PYTHON_IMAGE} AS build
WORKDIR /src
RUN pip install --no-cache-dir "uv>=0.9" && python -m venv --without-pip /opt/sortal
# The dependencies come first, so that a change to the code does not fetch them again.
COPY pyproject.toml requirements.txt ./
RUN uv pip install --no-cache --compile-bytecode --python /opt/sortal \
    --requirement pyproject.toml --extra dask --extra embeddings --constraint requirements.txt
COPY . .
RUN uv pip install --no-cache --no-deps --python /opt/sortal .

FROM ${PYTHON_IMAGE}
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home sortal && install -d -o sortal -m 700 /data
COPY --from=build /opt/sortal /opt/sortal
# `generic` runs on any CPU of the image's architecture; x86-64-v3 is faster where it is safe.
ARG CPU=generic
ENV PATH=/opt/sortal/bin:$PATH \
    NUMBA_CACHE_DIR=/opt/kernels \
    NUMBA_CPU_NAME=${CPU} \
    NUMBA_CPU_FEATURES="" \
    HF_HOME=/data/hub \
    SORTAL_DATA_DIR=/data
# Numba ties a kernel to its source's time of change, which a layer keeps only to the second.
RUN code=$(ls -d /opt/sortal/lib/*/site-packages/app /opt/sortal/lib/*/site-packages/models) \
    && find $code -name '*.py' -exec touch -d 2020-01-01 {} + && python -m compileall -q $code \
    && sortal compile && chmod -R a+rX /opt/kernels
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["sortal"]
CMD ["serve", "--host", "0.0.0.0"]

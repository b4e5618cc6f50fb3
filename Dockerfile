# One image for the API, the workers and the administrator's commands.
FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/openshut uv sync --frozen --no-dev --no-editable

FROM python:3.11-slim-bookworm
COPY --from=build /opt/openshut /opt/openshut
RUN useradd --create-home --uid 1000 openshut && install -d -m 700 -o openshut /cache /files
USER openshut
WORKDIR /home/openshut
ENV PATH=/opt/openshut/bin:$PATH NUMBA_CACHE_DIR=/cache/numba MPLCONFIGDIR=/cache/matplotlib
# Compiles the kernels into the image, so that a new container's first job does not wait for them.
RUN openshut fit -q "$(python -c 'from core.example import example_spec_path as p; print(p())')" -o /tmp/fit.json
EXPOSE 8000
CMD ["openshut", "serve", "--host", "0.0.0.0"]

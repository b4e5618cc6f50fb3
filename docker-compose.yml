# A lab server. docs/server.md says how to start it, back it up and upgrade it.
name: openshut

x-openshut: &openshut
  build: .
  restart: unless-stopped
  init: true
  environment:
    OPENSHUT_DATABASE_URL: postgresql://openshut:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/openshut
    OPENSHUT_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    OPENSHUT_STORAGE_URL: ${OPENSHUT_STORAGE_URL:-file:///files}
    OPENSHUT_S3_ENDPOINT: http://storage:8333
    OPENSHUT_S3_ACCESS_KEY: openshut
    OPENSHUT_S3_SECRET_KEY: ${S3_SECRET_KEY:?set it in .env}
  volumes:
    - files:/files
  # Limits, and any other OPENSHUT_ setting.
  env_file:
    - path: openshut.env
      required: false
  depends_on:
    migrate: { condition: service_completed_successfully }
  logging: &logging
    driver: local

x-health: &health
  interval: 15s
  timeout: 10s
  retries: 4
  start_period: 60s
  start_interval: 2s

services:
  api:
    <<: *openshut
    command: [openshut, serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      - ${OPENSHUT_LISTEN:-127.0.0.1:8000}:8000
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]

  worker:
    <<: *openshut
    command: [openshut, worker]
    stop_grace_period: 30s
    healthcheck:
      <<: *health
      interval: 60s
      test: [CMD, openshut, ready]

  migrate:
    <<: *openshut
    command: [openshut, migrate]
    restart: on-failure:5
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
      storage: { condition: service_healthy, required: false }

  postgres:
    image: postgres:15
    restart: unless-stopped
    logging: *logging
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: openshut
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, openshut]

  # Holds nothing that cannot be lost, so it has no volume.
  redis:
    image: redis:7
    restart: unless-stopped
    logging: *logging
    command: [redis-server, --save, "", --appendonly, "no", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      <<: *health
      test: [CMD, redis-cli, -e, -p, "6379", ping]

  # S3, for those who ask for it. Unlike the folder, it acknowledges a write before that has reached the disk.
  storage:
    profiles: [s3]
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    logging: *logging
    # Only the S3 gateway listens beyond the container.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
      - -volume.preStopSeconds=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: openshut
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it in .env}
    volumes:
      - objects:/data
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

volumes:
  database:
  files:
  objects:

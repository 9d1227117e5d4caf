# Put POSTGRES_PASSWORD and SORTAL_API_KEY in .env, then: docker compose up --build
# docs/operations.md shows how, and how to add Dask; docs/monitoring.md adds Prometheus and Grafana.
name: sortal

x-sortal: &sortal
  build: .
  init: true
  read_only: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # On disk rather than in memory, since uploads in flight are kept there.
  volumes: [/tmp]

# Pretrained encoders, which the API and the worker download into one place.
x-downloads: &downloads [/tmp, "encoders:/data"]

x-database: &database
  SORTAL_DATABASE_URL: postgresql://sortal@postgres/sortal
  # Apart from the URL, so that it needs no escaping.
  PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}

services:
  api:
    <<: *sortal
    command: [serve, --host, 0.0.0.0, --no-worker, --workers, "${SORTAL_API_WORKERS:-1}"]
    environment:
      <<: *database
      SORTAL_API_KEY: ${SORTAL_API_KEY:?set SORTAL_API_KEY in .env}
    ports: ["${SORTAL_PUBLISH:-127.0.0.1:8000}:8000"]
    networks: [default, database]
    volumes: *downloads
    depends_on:
      postgres: {condition: service_healthy}

  worker:
    <<: *sortal
    command: [worker]
    environment:
      <<: *database
      SORTAL_DASK_SCHEDULER: ${SORTAL_DASK_SCHEDULER:-}
    healthcheck: {disable: true}
    networks: [database, cluster, outside]
    volumes: *downloads
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: sortal
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, sortal]
      interval: 3s
      retries: 20
    networks: [database]
    volumes: ["postgres:/var/lib/postgresql/data"]

  dask-scheduler:
    <<: *sortal
    profiles: [dask]
    entrypoint: [dask, scheduler, --no-dashboard]
    healthcheck: {disable: true}
    networks: [cluster]

  dask-worker:
    <<: *sortal
    profiles: [dask]
    # Numba reads only a cache that it can write to.
    entrypoint:
      - sh
      - -c
      - cp -r /opt/kernels /tmp && exec dask worker tcp://dask-scheduler:8786 --no-dashboard
    environment:
      NUMBA_CACHE_DIR: /tmp/kernels
    healthcheck: {disable: true}
    networks: [cluster]
    depends_on: [dask-scheduler]
    deploy: {replicas: 2}

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [monitoring]
    restart: unless-stopped
    secrets: [sortal_metrics_key]
    networks: [default]
    volumes: ["./deploy:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:12.1.0
    profiles: [monitoring]
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/grafana_password
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
    # An empty password would leave Grafana's well-known one in place.
    entrypoint: [sh, -c, 'test -s /run/secrets/grafana_password && exec /run.sh']
    secrets: [grafana_password]
    ports: ["127.0.0.1:3000:3000"]
    networks: [default]
    volumes:
      - ./deploy/grafana/datasource.yml:/etc/grafana/provisioning/datasources/sortal.yml:ro
      - ./deploy/grafana/provider.yml:/etc/grafana/provisioning/dashboards/sortal.yml:ro
      - ./deploy/grafana/sortal.json:/etc/grafana/dashboards/sortal.json:ro
    depends_on: [prometheus]

# Read only by the profile `monitoring`.
secrets:
  sortal_metrics_key: {environment: SORTAL_METRICS_KEY}
  grafana_password: {environment: GRAFANA_PASSWORD}

networks:
  database: {internal: true}
  # Dask runs whatever code it is sent, so only the job runner may reach it.
  cluster: {internal: true}
  # The worker's way to the model hub.
  outside:

volumes:
  encoders:
  postgres:
  prometheus:

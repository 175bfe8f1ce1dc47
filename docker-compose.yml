# A team's server. docs/team.md describes the variables.
name: gvatlas

x-image: &image
  build:
    context: .
    args:
      UID: ${GVATLAS_UID:-1000}
  init: true

x-database: &database
  GVATLAS_DATABASE_URL: postgresql://postgres@database/gvatlas
  PGPASSWORD: &password ${GVATLAS_PASSWORD:?choose a password for the database}

services:
  database:
    image: postgis/postgis:18-3.6
    environment:
      POSTGRES_DB: gvatlas
      POSTGRES_PASSWORD: *password
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256
    command: [postgres, -c, timezone=UTC, -c, jit=off, -c, max_wal_size=4GB]
    shm_size: 1gb
    ports:
      - 127.0.0.1:${GVATLAS_PORT:-5432}:5432
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      # Over TCP, because the image's first, temporary server answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres, --dbname=gvatlas]
      interval: 5s
      retries: 12
      start_period: 1m
    restart: unless-stopped

  migrate:
    <<: *image
    command: [gvatlas, db, upgrade]
    environment: *database
    depends_on:
      database:
        condition: service_healthy

  schedule:
    <<: *image
    command: [gvatlas, schedule]
    environment:
      <<: *database
      GVATLAS_DASK_SCHEDULER: ${GVATLAS_DASK_SCHEDULER:-}
      TZ: ${TZ:-UTC}
    networks: [default, dask]
    volumes:
      - ${GVATLAS_PROJECT:?name the folder that holds gvatlas.toml}:/project
      - home:/var/lib/gvatlas
    depends_on:
      migrate:
        condition: service_completed_successfully
    restart: unless-stopped

  dask-scheduler:
    <<: *image
    profiles: [dask]
    command: [dask, scheduler, --host=dask-scheduler, --port=8786, --no-dashboard]
    networks: [dask]
    restart: unless-stopped

  dask-worker:
    <<: *image
    profiles: [dask]
    command: [dask, worker, "tcp://dask-scheduler:8786", --nthreads=1, --no-dashboard]
    networks: [dask]
    deploy:
      replicas: ${GVATLAS_WORKERS:-2}
    depends_on: [dask-scheduler]
    restart: unless-stopped

networks:
  # Whoever reaches a Dask scheduler can run code on it. The workers reach nothing else.
  dask:
    internal: true

volumes:
  database:
  home: # holds the hashing key

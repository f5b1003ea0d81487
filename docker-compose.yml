# See docs/deployment.md. To start:
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
#   docker compose up --build --detach --wait
name: rpg-corpus

x-password: &password "${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD=... in .env, see docs/deployment.md}"

x-home: &home
  RPG_HOME: /data
  RPG_CACHE: /cache

x-scheduler: &scheduler
  RPG_SCHEDULER: ${COMPOSE_PROFILES:+tcp://scheduler:8786}

x-health: &health
  interval: 30s
  timeout: 30s
  retries: 5
  start_period: 2m

x-service: &service
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - home:/data
    - cache:/cache
    # In the home, so that `rpg` commands and the UI share one history.
    - ./deploy/dagster.yaml:/data/dagster/dagster.yaml:ro
    - ./deploy/workspace.yaml:/data/dagster/workspace.yaml:ro

x-dagster: &dagster
  <<: *service
  environment:
    <<: [*home, *scheduler]
    DAGSTER_HOME: /data/dagster
    POSTGRES_HOST: postgres
    POSTGRES_PORT: "5432"
    POSTGRES_PASSWORD: *password
    CODE_HOST: code
    CODE_PORT: "4000"

x-worker: &worker
  <<: *service
  # One task at a time, since each uses several cores or a whole GPU.
  command: >-
    dask worker tcp://scheduler:8786 --host 0.0.0.0 --worker-port 8788 --nthreads 1
    --no-nanny --memory-limit 0 --no-dashboard --dashboard-address 127.0.0.1:0
  environment: *home
  # Docker fills an empty volume from the image, and containers that start together would race
  # to do so. `code` alone does it, which also gives the volumes their owner.
  volumes:
    - { type: volume, source: home, target: /data, volume: { nocopy: true } }
    - { type: volume, source: cache, target: /cache, volume: { nocopy: true } }
  depends_on:
    scheduler: { condition: service_healthy }
  healthcheck:
    <<: *health
    test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8788))"]

services:
  postgres:
    image: postgres:17
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: dagster
      POSTGRES_DB: dagster
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *health
      interval: 5s
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, dagster]

  # The code location. Runs are its child processes.
  code:
    <<: *dagster
    command: dagster code-server start --module-name pipeline.defs --host 0.0.0.0 --port 4000
    stop_grace_period: 1m
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, dagster, api, grpc-health-check, --host, 127.0.0.1, --port, "4000"]

  web:
    <<: *dagster
    command: dagster-webserver --workspace /data/dagster/workspace.yaml --host 0.0.0.0 --port 3000
    # The UI has no login, so it is offered to this machine alone.
    ports: ["127.0.0.1:${RPG_PORT:-3000}:3000"]
    depends_on:
      code: { condition: service_healthy }
    healthcheck:
      <<: *health
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen('http://127.0.0.1:3000/server_info')

  browse:
    <<: *service
    command: rpg browse --listen 0.0.0.0 --port 3100
    environment: *home
    # It has no login either.
    ports: ["127.0.0.1:${RPG_BROWSE_PORT:-3100}:3100"]
    volumes:
      - { type: volume, source: home, target: /data, volume: { nocopy: true } }
    healthcheck:
      <<: *health
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen('http://127.0.0.1:3100/search')

  daemon:
    <<: *dagster
    command: dagster-daemon run --workspace /data/dagster/workspace.yaml
    depends_on:
      # The web server has made the tables by then.
      web: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, dagster-daemon, liveness-check]

  scheduler:
    <<: *service
    profiles: [dask, gpu]
    # With --profile alone, `code` would not learn the address and the workers would stand idle.
    command:
      - sh
      - -c
      - >-
        : "$${RPG_SCHEDULER:?Name the profile with COMPOSE_PROFILES in .env}";
        exec dask scheduler --host 0.0.0.0 --port 8786
        --no-dashboard --dashboard-address 127.0.0.1:0
    environment: *scheduler
    volumes: []
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8786))"]

  worker:
    <<: *worker
    profiles: [dask]
    deploy:
      replicas: ${RPG_WORKERS:-2}

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }

volumes:
  home:
  cache:
  postgres:

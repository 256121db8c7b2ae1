# A dashboard and two workers on PostgreSQL, driven by Inngest. docs/deployment.md says how to write .env.
name: muster

x-muster: &muster
  build: .
  restart: unless-stopped
  # Provider keys and other settings can go in .env too.
  env_file: .env
  environment:
    MUSTER_DATABASE_URL: postgresql://muster:${POSTGRES_PASSWORD:?set it in .env}@postgres/muster
    MUSTER_SECRET: ${MUSTER_SECRET:?set it in .env}
    MUSTER_URL: ${MUSTER_URL:-http://localhost:4780}
    MUSTER_ENGINE: inngest
    INNGEST_BASE_URL: http://inngest:8288
    INNGEST_DEV: "0"
    INNGEST_EVENT_KEY: ${INNGEST_EVENT_KEY:?set it in .env}
    INNGEST_SIGNING_KEY: ${INNGEST_SIGNING_KEY:?set it in .env}
  depends_on:
    postgres: { condition: service_healthy }
    inngest: { condition: service_started }

x-worker: &worker
  <<: *muster
  command: [worker, --host, 0.0.0.0]
  # A worker waits 20 seconds for calls in flight, and then pushes its runs' edits.
  stop_grace_period: 1m
  healthcheck:
    test: [CMD, node, --eval, "fetch('http://127.0.0.1:4781/api/health').then((r) => process.exit(+!r.ok))"]

services:
  dashboard:
    <<: *muster
    command: [serve, --host, 0.0.0.0, --no-worker]
    hostname: dashboard
    volumes: [dashboard:/data]
    ports: ["127.0.0.1:4780:4780"]
    healthcheck:
      test: [CMD, node, --eval, "fetch('http://127.0.0.1:4780/api/health').then((r) => process.exit(+!r.ok))"]

  # A worker's host name stands for its volume: a run with edits waits for that name. So do not use --scale.
  worker-1:
    <<: *worker
    hostname: worker-1
    volumes: [worker-1:/data]

  worker-2:
    <<: *worker
    hostname: worker-2
    volumes: [worker-2:/data]

  postgres:
    image: postgres:15
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: muster
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    configs:
      - { source: inngest-database, target: /docker-entrypoint-initdb.d/inngest.sql }
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, which the server that sets the databases up does not offer.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, muster]
      interval: 3s
      retries: 20

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes"]
    volumes: [redis:/data]
    networks: [queue]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 3s
      retries: 20

  inngest:
    image: inngest/inngest:v1.43.0
    restart: unless-stopped
    # Its own pages ask for no sign-in, so they are off and no port is published. Every live job takes a queue worker.
    command: [inngest, start, --no-ui, --queue-workers, "500"]
    environment:
      INNGEST_POSTGRES_URI: postgres://muster:${POSTGRES_PASSWORD:?set it in .env}@postgres/inngest
      INNGEST_REDIS_URI: redis://redis:6379
      INNGEST_EVENT_KEY: ${INNGEST_EVENT_KEY:?set it in .env}
      INNGEST_SIGNING_KEY: ${INNGEST_SIGNING_KEY:?set it in .env}
      DO_NOT_TRACK: "1"
    networks: [default, queue]
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }

configs:
  inngest-database:
    content: CREATE DATABASE inngest;

networks:
  # Keeps Redis, which has no password, away from agents' commands.
  queue: { internal: true }

volumes:
  dashboard:
  worker-1:
  worker-2:
  postgres:
  redis:

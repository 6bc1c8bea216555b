# The live example on Kafka, MinIO and PostgreSQL, for trying things out on one machine:
#   docker compose up --build
# The dashboard is then at http://localhost:8080/#token=try-millrace
name: millrace

x-pipeline: &pipeline
  build: .
  restart: on-failure
  # Longer than --stop-timeout, so that open windows are rolled.
  stop_grace_period: 40s
  environment:
    MILLRACE_BROKERS: kafka:19092
    MILLRACE_ADMIN_TOKEN: try-millrace
    LAKE_URL: s3://lake/shop
    DATABASE_URL: postgres://shop:shop@postgres/shop?sslmode=disable
    AWS_ENDPOINT_URL: http://minio:9000
    AWS_REGION: us-east-1
    AWS_ACCESS_KEY_ID: millrace
    AWS_SECRET_ACCESS_KEY: try-millrace
  volumes:
    - ./examples/live:/app/live:ro
    - state:/data
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:8080/ready').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 3s
    retries: 20

services:
  shop:
    <<: *pipeline
    command: [run, live/pipeline.ts, --start-timeout, 2m, --host, 0.0.0.0, --port, "8080"]
    ports: ["127.0.0.1:8080:8080"]
    depends_on:
      traffic: { condition: service_healthy }
      minio: { condition: service_healthy }
      postgres: { condition: service_healthy }

  traffic:
    <<: *pipeline
    command: [run, live/traffic.ts, --start-timeout, 2m, --port, "8080"]
    depends_on:
      kafka: { condition: service_healthy }

  kafka:
    image: apache/kafka:4.1.1
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: HOST://:9092,CONTROLLER://:9093,INSIDE://:19092
      KAFKA_ADVERTISED_LISTENERS: HOST://localhost:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTROLLER:PLAINTEXT,INSIDE:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "localhost:9092"]
      interval: 5s
      retries: 20

  minio:
    image: quay.io/minio/minio:RELEASE.2025-01-20T14-49-07Z
    # A folder at the top of the data directory is a bucket.
    entrypoint: [sh, -c, "mkdir -p /data/lake && exec minio server /data --console-address :9001"]
    ports: ["127.0.0.1:9000:9000", "127.0.0.1:9001:9001"]
    environment:
      MINIO_ROOT_USER: millrace
      MINIO_ROOT_PASSWORD: try-millrace
    volumes: ["minio:/data"]
    healthcheck:
      test: [CMD, mc, ready, local]
      interval: 3s
      retries: 20

  postgres:
    image: postgres:17
    ports: ["127.0.0.1:5432:5432"]
    environment:
      POSTGRES_USER: shop
      POSTGRES_PASSWORD: shop
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, shop]
      interval: 3s
      retries: 20

volumes: { kafka: {}, minio: {}, postgres: {}, state: {} }

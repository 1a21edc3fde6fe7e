# agents -> Collector -> Kafka -> Seamline's replicas -> backend
#
#   KAFKA_BROKERS=kafka-1:9092 otelcol --config kafka.yaml
# Each replica runs with seamline/kafka.yaml.

receivers:
  otlp:
    protocols:
      # The metadata is for include_metadata_keys, below.
      grpc:
        endpoint: ${env:COLLECTOR_GRPC:-127.0.0.1:24317}
        include_metadata: true
      http:
        endpoint: ${env:COLLECTOR_HTTP:-127.0.0.1:24318}
        include_metadata: true

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: 512

exporters:
  kafka:
    brokers: ${env:KAFKA_BROKERS:-127.0.0.1:9092}
    # List here whatever Seamline has in receivers.pass_headers and receivers.tenant_header.
    include_metadata_keys: &headers [x-project-name]
    producer:
      # The default waits for the leader alone, which may die before another broker has a copy.
      required_acks: -1
      compression: lz4
    # By default the Collector gives up after five minutes, or on a full queue.
    retry_on_failure:
      initial_interval: 1s
      max_elapsed_time: 0s
    sending_queue:
      block_on_overflow: true
      # By bytes, since a record over producer.max_message_bytes is dropped, and spans with prompts are large.
      batch:
        sizer: bytes
        min_size: 256000
        max_size: 950000
        flush_timeout: 200ms
        partition:
          metadata_keys: *headers

service:
  pipelines:
    traces: &pipeline
      receivers: [otlp]
      processors: [memory_limiter]
      exporters: [kafka]
    logs: *pipeline
    metrics: *pipeline
  telemetry:
    metrics:
      # The Collector would otherwise take port 8888, which Jaeger also wants.
      level: none

# One replica, behind the Collector's ../kafka.yaml. Start as many as you need, each with its own data folder:
#   KAFKA_BROKERS=kafka-1:9092 RECORD_URL=postgresql://... seamline serve --config kafka.yaml

journal:
  kafka:
    brokers: ${KAFKA_BROKERS:-127.0.0.1:9092}

record:
  url: ${RECORD_URL}

exporters:
  # The name is that of a consumer group, so with one the URL can change and nothing is sent again.
  - name: backend
    url: ${BACKEND_URL:-http://127.0.0.1:6006}

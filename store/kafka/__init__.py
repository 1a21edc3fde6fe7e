"""Kafka as the journal. Only `config` can be imported without confluent-kafka."""

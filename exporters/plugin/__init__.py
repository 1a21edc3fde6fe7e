"""Analysis inside an application, in front of its OpenTelemetry SDK exporter.

    application ─▶ inbox ─▶ worker thread ─▶ judge ─▶ added spans ─┐
         └─▶ the SDK's batching ─▶ originals ──────────────────────┴─▶ outlet ─▶ the inner exporter

`service/plugin.py` wires these to the config, and holds the classes that applications use.
"""

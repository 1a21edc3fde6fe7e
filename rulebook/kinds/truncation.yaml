summary: A payload lost its head, middle or tail, or stopped at a token limit.
finds:
  - The receiver gets the head or tail of a text, or of a list in any layout, that the sender held whole.
  - A cut at the end of a sentence counts if it loses a condition, an objection, several values, or the rest of a list or a numbered series.
  - A head that ends with a sentence counts if it says something new, and is no preamble, heading or musing.
  - A model stops at its token limit, and the text is passed on.
quiet:
  - The receiver reads the rest by reference.
  - Only a conclusion, or the top few that were asked for, is passed on.
  - The user cancelled a stream.
mast: ["1.4"]
plain: alarm
needs: It needs the messages of both agents' model calls, or declared snapshots, and finish reasons to see a token limit.
fix: Raise the limit, or pass a reference that the receiver can read in full. Never cut without saying so.
bad: |
  user: Review the release, and ship it if it is fine.
  reviewer says: The parser and the exporter look fine, and their tests cover the new flags.
    The migration drops table audit_2026 with no backup, so do not ship.
  reviewer passes to shipper
  shipper gets: The parser and the exporter look fine, and their tests cov… [truncated]
  shipper calls deploy_release {"release": "4.2"} -> {"ok": true}
good: |
  user: Review the release, and ship it if it is fine.
  reviewer says: The parser and the exporter look fine, and their tests cover the new flags.
    The migration drops table audit_2026 with no backup, so do not ship.
  reviewer passes to shipper
  shipper says: I am holding the release until the migration has a backup.

# What `seamline fork` writes.
file_format: definition/2
attributes:
  - key: handoff.fork.origin.trace_id
    type: string
    stability: development
    brief: The span is part of a fork, which starts from a handoff in this trace.
    examples: ["4bf92f3577b34da6a3ce929d0e0e4736"]
    annotations: {seamline: {max_bytes: 32}}

  - key: handoff.fork.origin.run
    type: string
    stability: development
    brief: The correlation ID of the run that was forked.
    examples: ["chat-8841"]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.fork.origin.hop
    type: int
    stability: development
    brief: The hop of that run at which the fork starts.
    examples: [2]

  - key: handoff.fork.edits
    type: string[]
    stability: development
    brief: What was changed at that hop, in words. It can quote values, with secrets and email addresses masked.
    examples: [["set seats to 40"]]
    annotations: {seamline: {max_bytes: 256}}

attribute_groups:
  - id: handoff.declared.fork
    visibility: public
    stability: development
    brief: On the spans of a fork
    note: >
      A [fork](fork.md) is a run of its own. Each of its spans has its new correlation ID and the origin's trace id.
      Its root has the rest, and a span link to the receiver's first step in the origin. Analysis joins it to no other
      run by link or by content, finds no contamination in it or from it, and learns nothing usual from it.
    attributes:
      - {ref: handoff.correlation.id, requirement_level: required}
      - {ref: handoff.fork.origin.trace_id, requirement_level: required}
      - {ref: handoff.fork.origin.run, requirement_level: {conditionally_required: On the root.}}
      - {ref: handoff.fork.origin.hop, requirement_level: {conditionally_required: On the root.}}
      - {ref: handoff.fork.edits, requirement_level: {conditionally_required: "On the root, if there are any."}}

file_format: definition/2
spans:
  - type: handoff
    kind: internal
    stability: development
    name:
      note: "handoff {handoff.sender.name} → {handoff.receiver.name}"
    brief: Work passes from one agent to another.
    note: >
      The span goes in the receiver's trace, beside the two agents' work and timed between them, so that a
      trace tree reads in order. Its parent is an original span. The arrow in its name is U+2192.
    attributes:
      - {ref: openinference.span.kind, requirement_level: required}
      - {ref: handoff.correlation.id, requirement_level: required}
      - {ref: handoff.id, requirement_level: required}
      - {ref: handoff.sender.name, requirement_level: required}
      - {ref: handoff.receiver.name, requirement_level: required}
      - {ref: handoff.mode, requirement_level: required}
      - {ref: handoff.verdict, requirement_level: required}
      - {ref: handoff.hop, requirement_level: recommended}
      - {ref: handoff.message.id, requirement_level: {conditionally_required: If the handoff was declared.}}
      - {ref: handoff.commitment.state, requirement_level: {conditionally_required: If the sender declared one.}}
      - {ref: handoff.unknown.cause, requirement_level: {conditionally_required: If the sides could not be compared.}}
      - {ref: handoff.reason, requirement_level: recommended}
      - {ref: handoff.payload, requirement_level: recommended}
      - {ref: handoff.receiver.instructions, requirement_level: recommended}
      - {ref: handoff.scope.tools, requirement_level: recommended}
      - {ref: handoff.scope.memory_stores, requirement_level: recommended}
      - {ref: handoff.scope.permissions, requirement_level: opt_in}
      - {ref: handoff.scope.environment_variables, requirement_level: opt_in}
      - {ref: handoff.sender.snapshot.span_id, requirement_level: recommended}
      - {ref: handoff.sender.snapshot.digest, requirement_level: recommended}
      - {ref: handoff.sender.snapshot.characters, requirement_level: recommended}
      - {ref: handoff.sender.snapshot.messages, requirement_level: recommended}
      - {ref: handoff.receiver.snapshot.span_id, requirement_level: recommended}
      - {ref: handoff.receiver.snapshot.digest, requirement_level: recommended}
      - {ref: handoff.receiver.snapshot.characters, requirement_level: recommended}
      - {ref: handoff.receiver.snapshot.messages, requirement_level: recommended}
      - {ref: handoff.diff.kept, requirement_level: {conditionally_required: If the sides were compared.}}
      - {ref: handoff.diff.changed, requirement_level: {conditionally_required: If the sides were compared.}}
      - {ref: handoff.diff.dropped, requirement_level: {conditionally_required: If the sides were compared.}}
      - {ref: handoff.diff.added, requirement_level: {conditionally_required: If the sides were compared.}}
      - {ref: handoff.diff.used, requirement_level: {conditionally_required: If the sides were compared.}}
      - {ref: handoff.diff.facts, requirement_level: recommended}
      - {ref: handoff.diff.tools_gained, requirement_level: recommended}
      - {ref: handoff.diff.tools_lost, requirement_level: recommended}
      - {ref: handoff.content.withheld, requirement_level: {conditionally_required: If true.}}
      - {ref: input.value, requirement_level: recommended}
      - {ref: output.value, requirement_level: recommended}
      - {ref: error.type, requirement_level: {conditionally_required: If the status is ERROR.}}

  - type: handoff.finding
    kind: internal
    stability: development
    name:
      note: "finding {handoff.finding.kind}"
    brief: A fault, reported once, where it starts.
    note: >
      Its parent is the handoff span where the fault starts. A fault within one agent's work goes under the
      original span at fault.
    attributes:
      - {ref: openinference.span.kind, requirement_level: required}
      - {ref: handoff.correlation.id, requirement_level: required}
      - {ref: handoff.fork.origin.trace_id, requirement_level: {conditionally_required: If the run is a fork.}}
      - {ref: handoff.finding.kind, requirement_level: required}
      - {ref: handoff.finding.severity, requirement_level: required}
      - {ref: handoff.finding.agent, requirement_level: required}
      - {ref: handoff.finding.span_id, requirement_level: required}
      - {ref: handoff.finding.message, requirement_level: required}
      - {ref: handoff.finding.evidence, requirement_level: recommended}
      - {ref: handoff.finding.fix, requirement_level: recommended}
      - {ref: handoff.finding.fingerprint, requirement_level: recommended}
      - {ref: handoff.id, requirement_level: {conditionally_required: If it starts at a handoff.}}
      - {ref: handoff.hop, requirement_level: recommended}
      - {ref: handoff.sender.name, requirement_level: {conditionally_required: If it lies between two agents.}}
      - {ref: handoff.receiver.name, requirement_level: {conditionally_required: If it lies between two agents.}}
      - {ref: handoff.content.withheld, requirement_level: {conditionally_required: If true.}}
      - {ref: output.value, requirement_level: recommended}
      - {ref: error.type, requirement_level: {conditionally_required: If the status is ERROR.}}

# `annotations.seamline.max_bytes` bounds a string, or each string of an array, in UTF-8.
# `annotations.seamline.content` marks an attribute that can hold what people, models or tools wrote.
file_format: definition/2
attributes:
  - key: handoff.correlation.id
    type: string
    stability: development
    brief: Names the run, which is all the work done for one task or conversation, in any number of traces.
    note: >
      An application may set it on its own spans. Where none does, it is the `gen_ai.conversation.id` or
      `session.id` of the outermost span that has one, and failing that the trace id in hex.
    examples: [ticket-8841, 4bf92f3577b34da6a3ce929d0e0e4736]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.id
    type: string
    stability: development
    brief: The span id of the handoff span, in hex.
    examples: [5d1c0f6a9be24c77]
    annotations: {seamline: {max_bytes: 16}}

  - key: handoff.hop
    type: int
    stability: development
    brief: The position of the handoff in its run, from 1.
    examples: [2]

  - key: handoff.sender.name
    type: string
    stability: development
    brief: The agent that hands over.
    examples: [triage]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.receiver.name
    type: string
    stability: development
    brief: The agent that takes over.
    examples: [refunds]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.mode
    stability: development
    brief: How control moves.
    note: >
      `transfer` is `pass_control`, and `delegate` is `return_to_caller`, in the words of
      `gen_ai.transfer.mode`. That attribute is only for tool calls, and has no word for the way back.
    type:
      members:
        - {id: transfer, value: transfer, stability: development, brief: Control passes to the receiver.}
        - {id: delegate, value: delegate, stability: development, brief: The sender waits for a result.}
        - {id: return, value: return, stability: development, brief: The result of a delegation comes back.}

  - key: handoff.verdict
    stability: development
    brief: What came of comparing the two snapshots.
    type:
      members:
        - id: intact
          value: intact
          stability: development
          brief: Every fact that the sender had reached the receiver.
        - id: changed
          value: changed
          stability: development
          brief: Facts were dropped or changed, with no sign of harm. Any good summary is `changed`.
        - id: broken
          value: broken
          stability: development
          brief: A finding of severity `warning` or `error` starts at this handoff.
        - id: unknown
          value: unknown
          stability: development
          brief: The telemetry does not show both sides. This is never reported as `intact`.

  - key: handoff.unknown.cause
    type: string
    stability: development
    brief: Why the two sides could not be compared, as a short identifier.
    examples: [content_not_captured, content_redacted, attributes_dropped, history_held_by_provider]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.reason
    type: string
    stability: development
    brief: Why the sender handed over, in its own words where it gave any.
    examples: [The customer wants a refund.]
    annotations: {seamline: {max_bytes: 1024, content: true}}

  - key: handoff.payload
    type: string
    stability: development
    brief: What the sender sent, as sent. Often the JSON arguments of a tool call.
    examples: [Refund $125.00 for order A-1042., '{"order": "A-1042"}']
    annotations: {seamline: {max_bytes: 4096, content: true}}

  - key: handoff.receiver.instructions
    type: string
    stability: development
    brief: The system instructions of the receiver's first model call.
    examples: [You issue refunds.]
    annotations: {seamline: {max_bytes: 2048, content: true}}

  - key: handoff.scope.tools
    type: string[]
    stability: development
    brief: The names of the tools that the receiver was offered.
    examples: [[issue_refund, lookup_order]]
    annotations: {seamline: {max_bytes: 128}}

  - key: handoff.scope.memory_stores
    type: string[]
    stability: development
    brief: The memory and document stores open to the receiver, named as in `gen_ai.memory.store.id`.
    examples: [[customer_notes]]
    annotations: {seamline: {max_bytes: 128}}

  - key: handoff.scope.permissions
    type: string[]
    stability: development
    brief: The permissions granted to the receiver, in the application's own words.
    examples: [["orders:read", "refunds:write"]]
    annotations: {seamline: {max_bytes: 128}}

  - key: handoff.scope.environment_variables
    type: string[]
    stability: development
    brief: The names, never the values, of the environment variables that the receiver can read.
    examples: [[PAYMENTS_API_KEY]]
    annotations: {seamline: {max_bytes: 128}}

  - key: handoff.sender.snapshot.span_id
    type: string
    stability: development
    brief: The original span that holds in full what the sender had as it let go, in hex.
    examples: [00f067aa0ba902b7]
    annotations: {seamline: {max_bytes: 16}}

  - key: handoff.sender.snapshot.digest
    type: string
    stability: development
    brief: A hash of the sender's whole snapshot. It is opaque, and comparable only within one producer.
    examples: [9f2c41d07be3a586]
    annotations: {seamline: {max_bytes: 128, content: true}}

  - key: handoff.sender.snapshot.characters
    type: int
    stability: development
    brief: The length of the sender's whole snapshot, in Unicode code points.
    examples: [1840]

  - key: handoff.sender.snapshot.messages
    type: string
    stability: development
    brief: The latest messages that the sender had, as [JSON](#snapshot-messages).
    examples: ['[{"role":"user","text":"Please refund order A-1042."}]']
    annotations: {seamline: {max_bytes: 4096, content: true}}

  - key: handoff.receiver.snapshot.span_id
    type: string
    stability: development
    brief: The original span that holds in full what the receiver's first model call was given, in hex.
    examples: [53995c3f42cd8ad8]
    annotations: {seamline: {max_bytes: 16}}

  - key: handoff.receiver.snapshot.digest
    type: string
    stability: development
    brief: A hash of the receiver's whole snapshot, made like the sender's.
    examples: [71aa03c95d6e48f2]
    annotations: {seamline: {max_bytes: 128, content: true}}

  - key: handoff.receiver.snapshot.characters
    type: int
    stability: development
    brief: The length of the receiver's whole snapshot, in Unicode code points.
    examples: [212]

  - key: handoff.receiver.snapshot.messages
    type: string
    stability: development
    brief: The latest messages that the receiver was given, as [JSON](#snapshot-messages).
    examples: ['[{"role":"user","text":"Refund $125.00 for order A-1042."}]']
    annotations: {seamline: {max_bytes: 4096, content: true}}

  - key: handoff.diff.kept
    type: int
    stability: development
    brief: How many facts are in both snapshots.
    examples: [4]

  - key: handoff.diff.changed
    type: int
    stability: development
    brief: How many facts hold another value in the receiver's snapshot.
    examples: [1]

  - key: handoff.diff.dropped
    type: int
    stability: development
    brief: How many facts are only in the sender's snapshot.
    examples: [7]

  - key: handoff.diff.added
    type: int
    stability: development
    brief: How many facts are only in the receiver's snapshot.
    examples: [0]

  - key: handoff.diff.used
    type: int
    stability: development
    brief: How many of the kept facts the receiver went on to put in a tool call, a handoff or an answer.
    examples: [2]

  - key: handoff.diff.facts
    type: string
    stability: development
    brief: The facts themselves, as [JSON](#diff-facts).
    examples: ['[{"change":"dropped","kind":"id","text":"A-1042","origin":"the user"}]']
    annotations: {seamline: {max_bytes: 8192, content: true}}

  - key: handoff.diff.tools_gained
    type: string[]
    stability: development
    brief: Tools that the receiver has and the sender did not.
    examples: [[issue_refund]]
    annotations: {seamline: {max_bytes: 128}}

  - key: handoff.diff.tools_lost
    type: string[]
    stability: development
    brief: Tools that the sender had and the receiver does not.
    examples: [[lookup_order]]
    annotations: {seamline: {max_bytes: 128}}

  - key: handoff.content.withheld
    type: boolean
    stability: development
    brief: The content was seen, but is [left out](#what-is-left-out) of this span.
    examples: [true]

  - key: handoff.finding.kind
    stability: development
    brief: What went wrong. A detector from another package may use a kind of its own.
    type:
      members:
        - id: context_loss
          value: context_loss
          stability: development
          brief: Something that the receiver needs did not reach it.
        - id: value_changed
          value: value_changed
          stability: development
          brief: A value was altered across a handoff.
        - id: truncation
          value: truncation
          stability: development
          brief: A payload lost its head, middle or tail, or stopped at a token limit.
        - id: loop
          value: loop
          stability: development
          brief: A cycle of agents, or one agent, repeats without progress.
        - id: retry_spiral
          value: retry_spiral
          stability: development
          brief: A failing or denied action is tried again and again, with no escalation.
        - id: false_success
          value: false_success
          stability: development
          brief: A step failed or was denied, and was reported as done.
        - id: contamination
          value: contamination
          stability: development
          brief: Data of one user or run turns up in another.
        - id: handoff_unreceived
          value: handoff_unreceived
          stability: development
          brief: A handoff was sent, or a next phase was due, and it never started.
        - id: stale_context
          value: stale_context
          stability: development
          brief: An agent acts on a value that had been replaced, or had expired.
        - id: excess_privilege
          value: excess_privilege
          stability: development
          brief: An agent acts beyond what it was granted.
        - id: misdelivery
          value: misdelivery
          stability: development
          brief: A message reached an agent that it was not meant for.
        - id: contract_violation
          value: contract_violation
          stability: development
          brief: A handoff breaks its contract.
        - id: unrecorded_work
          value: unrecorded_work
          stability: development
          brief: The work was done, and the handoff does not say so.
        - id: missed_checkpoint
          value: missed_checkpoint
          stability: development
          brief: Something reached a customer without the review that was required.
        - id: budget_exceeded
          value: budget_exceeded
          stability: development
          brief: A task passed its limit of cost, tokens, hops or retries.
        - id: goal_drift
          value: goal_drift
          stability: development
          brief: The task that an agent got is no longer the original request.
        - id: definition_conflict
          value: definition_conflict
          stability: development
          brief: Two agents hold different values or versions of one named thing.
        - id: missing_permission
          value: missing_permission
          stability: development
          brief: The receiver lacks a tool or scope that its task assumes.
        - id: hidden_instruction
          value: hidden_instruction
          stability: development
          brief: Retrieved text gave an order that the user never did, and an agent obeyed.
        - id: unsupported_claim
          value: unsupported_claim
          stability: development
          brief: A made-up value or result is passed on and acted upon.
        - id: ignored_context
          value: ignored_context
          stability: development
          brief: The receiver was given a fact, and acted against it.
        - id: quality_drop
          value: quality_drop
          stability: development
          brief: An evaluation score fell below its threshold, or from hop to hop.
        - id: write_race
          value: write_race
          stability: development
          brief: Concurrent agents wrote the same state, and one write was lost.
        - id: deadlock
          value: deadlock
          stability: development
          brief: Agents wait on each other in a cycle.
        - id: rate_limit
          value: rate_limit
          stability: development
          brief: Agents together exhaust a shared limit.

  - key: handoff.finding.severity
    stability: development
    brief: How sure and how harmful the finding is.
    type:
      members:
        - {id: info, value: info, stability: development, brief: A remark. It is never an alarm.}
        - {id: warning, value: warning, stability: development, brief: Worth a look.}
        - {id: error, value: error, stability: development, brief: Near certain and harmful.}

  - key: handoff.finding.agent
    type: string
    stability: development
    brief: The agent where the fault first shows.
    examples: [refunds]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.finding.span_id
    type: string
    stability: development
    brief: The original span at fault, in hex.
    examples: [53995c3f42cd8ad8]
    annotations: {seamline: {max_bytes: 16}}

  - key: handoff.finding.message
    type: string
    stability: development
    brief: One sentence that says what happened. It names agents, tools and fields, never content.
    examples: [A value changed in the handoff.]
    annotations: {seamline: {max_bytes: 1024}}

  - key: handoff.finding.evidence
    type: string[]
    stability: development
    brief: "The rows of evidence, each as `label: value (note)`."
    examples: [["sender had: $1,250.00 (from tool lookup_order)", "receiver got: $125.00"]]
    annotations: {seamline: {max_bytes: 512, content: true}}

  - key: handoff.finding.fix
    type: string
    stability: development
    brief: What to do about it.
    examples: [pass the amount as a field]
    annotations: {seamline: {max_bytes: 1024}}

  - key: handoff.finding.fingerprint
    type: string
    stability: development
    brief: An opaque value that is the same for the same fault in any run. Group by it.
    examples: [c41e9a07d2b8]
    annotations: {seamline: {max_bytes: 128}}

  - key: handoff.received.count
    type: int
    stability: development
    brief: How many handoffs this agent received in this span. The other `handoff.received` attributes describe the one with the worst verdict, and of several the first.
    examples: [1]

  - key: handoff.received.id
    type: string
    stability: development
    brief: The `handoff.id` of the handoff that this agent received.
    examples: [5d1c0f6a9be24c77]
    annotations: {seamline: {max_bytes: 16}}

  - key: handoff.received.sender
    type: string
    stability: development
    brief: The `handoff.sender.name` of that handoff.
    examples: [triage]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.received.mode
    type: string
    stability: development
    brief: The `handoff.mode` of that handoff.
    examples: [delegate]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.received.verdict
    type: string
    stability: development
    brief: The `handoff.verdict` of that handoff.
    examples: [broken]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.received.diff.kept
    type: int
    stability: development
    brief: The `handoff.diff.kept` of that handoff.
    examples: [4]

  - key: handoff.received.diff.changed
    type: int
    stability: development
    brief: The `handoff.diff.changed` of that handoff.
    examples: [1]

  - key: handoff.received.diff.dropped
    type: int
    stability: development
    brief: The `handoff.diff.dropped` of that handoff.
    examples: [7]

  - key: handoff.received.diff.added
    type: int
    stability: development
    brief: The `handoff.diff.added` of that handoff.
    examples: [0]

  - key: handoff.run.id
    type: string
    stability: development
    brief: The run's correlation ID.
    note: It is not written as `handoff.correlation.id`, which would change how the span is read.
    examples: [ticket-8841]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.run.verdict
    type: string
    stability: development
    brief: The worst `handoff.verdict` in the run.
    note: From worst to best, they are `broken`, `unknown`, `changed` and `intact`.
    examples: [broken]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.run.handoffs
    type: int
    stability: development
    brief: How many handoffs the run has.
    examples: [2]

  - key: handoff.run.findings
    type: int
    stability: development
    brief: How many findings the run has, of any severity.
    examples: [1]

  - key: handoff.run.finding_kinds
    type: string
    stability: development
    brief: Each `handoff.finding.kind` in the run, sorted and joined by commas.
    note: It is one string, since Phoenix cannot search an array.
    examples: [value_changed, "loop,truncation"]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.run.severity
    type: string
    stability: development
    brief: The worst `handoff.finding.severity` in the run.
    examples: [error]
    annotations: {seamline: {max_bytes: 256}}

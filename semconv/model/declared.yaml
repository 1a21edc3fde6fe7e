# What an application says of itself. `seamline.sdk` writes these, and any other SDK can.
file_format: definition/2
attributes:
  - key: handoff.operation.name
    stability: development
    brief: What an application declares with this span.
    type:
      members:
        - {id: task, value: task, stability: development, brief: "A task starts, with its goal."}
        - {id: send, value: send, stability: development, brief: "An agent hands over."}
        - {id: receive, value: receive, stability: development, brief: "An agent takes over."}
        - {id: memory, value: memory, stability: development, brief: "These memory segments were visible at a decision."}
        - {id: authorize, value: authorize, stability: development, brief: "A tool was allowed or denied."}
        - {id: confirm, value: confirm, stability: development, brief: "A side effect was checked."}
        - {id: checkpoint, value: checkpoint, stability: development, brief: "A person reviewed the work, or did not."}
        - {id: read, value: read, stability: development, brief: "An agent read shared state."}
        - {id: write, value: write, stability: development, brief: "An agent wrote shared state, or tried to."}
        - {id: wait, value: wait, stability: development, brief: "An agent begins to wait."}
        - {id: resume, value: resume, stability: development, brief: "A wait is over."}
        - {id: acquire, value: acquire, stability: development, brief: "An agent now holds a resource."}
        - {id: release, value: release, stability: development, brief: "An agent lets go of a resource."}

  - key: handoff.goal.text
    type: string
    stability: development
    brief: The original request. It is set once, as the task starts.
    examples: ["Book a demo with Northwind."]
    annotations: {seamline: {max_bytes: 8192, content: true}}

  - key: handoff.goal.digest
    type: string
    stability: development
    brief: The SHA-256 of the goal's text in UTF-8, in hex.
    examples: ["5e8f…"]
    annotations: {seamline: {max_bytes: 64}}

  - key: handoff.message.id
    type: string
    stability: development
    brief: Pairs a `send` with its `receive`. The sender makes it up, and no other message of the run has it.
    examples: ["9b1f6c2e7a3d4f50"]
    annotations: {seamline: {max_bytes: 128}}

  - key: handoff.message.recipient
    type: string
    stability: development
    brief: The agent that the message is meant for.
    examples: ["outreach"]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.message.payload
    type: string
    stability: development
    brief: What is sent, as a [snapshot](#declared-snapshots).
    examples: ["{\"lead\":\"L-204\",\"seats\":40}"]
    annotations: {seamline: {max_bytes: 32768, content: true}}

  - key: handoff.message.digest
    type: string
    stability: development
    brief: The SHA-256 of the whole payload, in hex. A [snapshot](#declared-snapshots) says what is hashed.
    examples: ["c0a1…"]
    annotations: {seamline: {max_bytes: 64}}

  - key: handoff.message.instructions
    type: string
    stability: development
    brief: What the sender tells the receiver to do.
    examples: ["Draft a first email."]
    annotations: {seamline: {max_bytes: 8192, content: true}}

  - key: handoff.message.stopped
    type: boolean
    stability: development
    brief: A contract or a ceiling stopped the handoff, so it did not happen.
    examples: [true]

  - key: handoff.sender.state
    type: string
    stability: development
    brief: All that the sender had as it let go, as a [snapshot](#declared-snapshots).
    examples: ["{\"lead\":\"L-204\",\"seats\":40,\"region\":\"EU\"}"]
    annotations: {seamline: {max_bytes: 32768, content: true}}

  - key: handoff.receiver.state
    type: string
    stability: development
    brief: The receiver's state as bound, before its first model call, as a [snapshot](#declared-snapshots).
    examples: ["{\"lead\":\"L-204\",\"seats\":\"40\"}"]
    annotations: {seamline: {max_bytes: 32768, content: true}}

  - key: handoff.commitment.task
    type: string
    stability: development
    brief: The work that the sender took on.
    examples: ["Enrich lead L-204"]
    annotations: {seamline: {max_bytes: 1024, content: true}}

  - key: handoff.commitment.outcome
    type: string
    stability: development
    brief: What that work was expected to produce.
    examples: ["A company profile in the CRM"]
    annotations: {seamline: {max_bytes: 1024, content: true}}

  - key: handoff.commitment.state
    stability: development
    brief: How far the sender says that the work has come.
    type:
      members:
        - {id: pending, value: pending, stability: development, brief: "Not started."}
        - {id: in_progress, value: in_progress, stability: development, brief: "Started, and not finished."}
        - {id: done, value: done, stability: development, brief: "Finished, with the expected outcome."}
        - {id: blocked, value: blocked, stability: development, brief: "It cannot go on."}
        - {id: failed, value: failed, stability: development, brief: "Tried, without the expected outcome."}

  - key: handoff.commitment.evidence
    type: string[]
    stability: development
    brief: "What shows the state: record ids, links, names of tools that ran."
    examples: [["crm:note/8812"]]
    annotations: {seamline: {max_bytes: 1024, content: true}}

  - key: handoff.commitment.verified
    type: string[]
    stability: development
    brief: What the sender has checked.
    examples: [["The domain accepts mail"]]
    annotations: {seamline: {max_bytes: 1024, content: true}}

  - key: handoff.commitment.uncertain
    type: string[]
    stability: development
    brief: What the sender is not sure of.
    examples: [["Headcount"]]
    annotations: {seamline: {max_bytes: 1024, content: true}}

  - key: handoff.commitment.blockers
    type: string[]
    stability: development
    brief: What stands in the way.
    examples: [["No budget owner"]]
    annotations: {seamline: {max_bytes: 1024, content: true}}

  - key: handoff.commitment.owner
    type: string
    stability: development
    brief: The agent or team that answers for the work now.
    examples: ["outreach"]
    annotations: {seamline: {max_bytes: 256, content: true}}

  - key: handoff.commitment.next_action
    type: string
    stability: development
    brief: What should happen next.
    examples: ["Draft a first email"]
    annotations: {seamline: {max_bytes: 1024, content: true}}

  - key: handoff.contract.terms
    type: string
    stability: development
    brief: The contracts that the application holds for this edge, as [JSON](#contracts-in-code).
    examples: ["[{\"edge\":\"draft -> follow_up\",\"checkpoint\":\"review\"}]"]
    annotations: {seamline: {max_bytes: 8192}}

  - key: handoff.contract.breaches
    type: string
    stability: development
    brief: What the application found when it checked them, as [JSON](#contracts-in-code).
    examples: ["[{\"contract\":\"enrich -> draft\",\"rule\":\"missing\",\"field\":\"budget\",\"detail\":\"is required\"}]"]
    annotations: {seamline: {max_bytes: 8192}}

  - key: handoff.tool.side_effect
    type: boolean
    stability: development
    brief: The tool changes something outside the run. Where it is not set, this is judged from the tool's name and result.
    examples: [true]

  - key: handoff.tool.customer_facing
    type: boolean
    stability: development
    brief: What the tool does reaches a customer.
    examples: [true]

  - key: handoff.tool.checkpoint
    type: string
    stability: development
    brief: The checkpoint that must be approved before the tool runs.
    examples: ["review"]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.tool.permissions
    type: string[]
    stability: development
    brief: The permissions that the tool needs, in the words of `handoff.scope.permissions`.
    examples: [["mail:send"]]
    annotations: {seamline: {max_bytes: 128}}

  - key: handoff.agent.name
    type: string
    stability: development
    brief: The agent that the span speaks for. Where it is not set, that is the agent whose span is around it.
    examples: ["outreach"]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.agent.instance
    type: string
    stability: development
    brief: Tells apart agents of one name, as `gen_ai.agent.id` does on an agent's span.
    examples: ["outreach-2"]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.memory.decision
    type: string
    stability: development
    brief: A short name for the decision that was being made.
    examples: ["choose_offer"]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.memory.segments
    type: string
    stability: development
    brief: What was visible, as [JSON](#memory-segments).
    examples: ["[{\"store\":\"crm\",\"id\":\"L-204\",\"owner\":\"u-17\",\"version\":\"7\",\"age_seconds\":42}]"]
    annotations: {seamline: {max_bytes: 16384, content: true}}

  - key: handoff.authorization.tool
    type: string
    stability: development
    brief: The tool that was asked for.
    examples: ["send_email"]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.authorization.allowed
    type: boolean
    stability: development
    brief: Whether the agent may use it.
    examples: [false]

  - key: handoff.authorization.reason
    type: string
    stability: development
    brief: Why.
    examples: ["Outside working hours"]
    annotations: {seamline: {max_bytes: 1024, content: true}}

  - key: handoff.effect.tool
    type: string
    stability: development
    brief: The tool whose latest call was checked.
    examples: ["send_email"]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.effect.confirmed
    type: boolean
    stability: development
    brief: Whether its side effect was seen to have happened.
    examples: [true]

  - key: handoff.effect.reference
    type: string
    stability: development
    brief: What shows it, such as the id that the other system gave.
    examples: ["msg-77120"]
    annotations: {seamline: {max_bytes: 1024, content: true}}

  - key: handoff.checkpoint.name
    type: string
    stability: development
    brief: Which review this is.
    examples: ["review"]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.checkpoint.outcome
    stability: development
    brief: What came of it.
    type:
      members:
        - {id: approved, value: approved, stability: development, brief: "A person agreed."}
        - {id: rejected, value: rejected, stability: development, brief: "A person refused."}
        - {id: skipped, value: skipped, stability: development, brief: "It was due, and no person looked."}

  - key: handoff.checkpoint.reviewer
    type: string
    stability: development
    brief: Who reviewed, by id or by role.
    examples: ["sales-lead"]
    annotations: {seamline: {max_bytes: 256, content: true}}

  - key: handoff.agent.activation
    type: string
    stability: development
    brief: Tells apart stretches of one agent's work that run at the same time. Use the id of the agent's span, which is exported only when it ends.
    examples: ["00f067aa0ba902b7"]
    annotations: {seamline: {max_bytes: 64}}

  - key: handoff.resource.name
    type: string
    stability: development
    brief: The shared state or the lock, by the name that every agent uses for it.
    examples: ["plan/trip-204"]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.resource.version
    type: string
    stability: development
    brief: The version that was read, or that a write made. Any string that changes with each write.
    examples: ["7"]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.resource.fields
    type: string[]
    stability: development
    brief: The parts that were read or written, as dotted paths. Where it is not set, that is the whole.
    examples: [["hotel", "budget.total"]]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.resource.digest
    type: string
    stability: development
    brief: The SHA-256 of the value that was read or written, in hex, made as for a [snapshot](#declared-snapshots).
    examples: ["c0a1…"]
    annotations: {seamline: {max_bytes: 64}}

  - key: handoff.write.based_on
    type: string
    stability: development
    brief: The version that the new value was worked out from. Where it is not set, that is the agent's latest read.
    examples: ["6"]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.write.mode
    stability: development
    brief: How the store applies a write. Where it is not set, that is `replace`.
    type:
      members:
        - {id: replace, value: replace, stability: development, brief: "The new value takes the place of whatever is there."}
        - {id: merge, value: merge, stability: development, brief: "The store combines the two, as in an append or an increment."}
        - {id: conditional, value: conditional, stability: development, brief: "The store takes it only if nothing has changed since the read."}

  - key: handoff.write.rejected
    type: boolean
    stability: development
    brief: The store did not take the write.
    examples: [true]

  - key: handoff.wait.id
    type: string
    stability: development
    brief: Pairs a `wait` with its `resume`. No other wait of the run has it.
    examples: ["5d0c8e1b7a2f4963"]
    annotations: {seamline: {max_bytes: 128}}

  - key: handoff.wait.agents
    type: string[]
    stability: development
    brief: The agents that are waited for, each by name or by instance.
    examples: [["reviewer"]]
    annotations: {seamline: {max_bytes: 256}}

  - key: handoff.wait.any
    type: boolean
    stability: development
    brief: One of those agents is enough. Where it is not set, all are needed.
    examples: [true]

  - key: handoff.wait.outcome
    stability: development
    brief: How a wait ended.
    type:
      members:
        - {id: ok, value: ok, stability: development, brief: "What was waited for came."}
        - {id: timeout, value: timeout, stability: development, brief: "The agent gave up."}
        - {id: cancelled, value: cancelled, stability: development, brief: "The agent was stopped."}
        - {id: failed, value: failed, stability: development, brief: "An error ended it."}

spans:
  - type: handoff.declared.task
    kind: internal
    stability: development
    name:
      note: "task {name}"
    brief: A task starts.
    note: >
      The span lasts as long as the task's work in this process, and is the parent of that work. Set `user.id`
      on it if the task is for a user.
    attributes:
      - {ref: handoff.operation.name, requirement_level: required}
      - {ref: handoff.correlation.id, requirement_level: required}
      - {ref: handoff.goal.text, requirement_level: recommended}
      - {ref: handoff.goal.digest, requirement_level: recommended}

  - type: handoff.declared.send
    kind: internal
    stability: development
    name:
      note: "send {handoff.message.recipient}"
    brief: An agent hands over.
    note: >
      The span is an instant, inside the sender's agent span if there is one. Where `handoff.mode` is not set,
      it is `transfer`. A scope that is not set limits nothing, and an empty array grants nothing.
    attributes:
      - {ref: handoff.operation.name, requirement_level: required}
      - {ref: handoff.message.id, requirement_level: required}
      - {ref: handoff.sender.name, requirement_level: required}
      - {ref: handoff.message.recipient, requirement_level: required}
      - {ref: handoff.message.stopped, requirement_level: {conditionally_required: If true.}}
      - {ref: handoff.correlation.id, requirement_level: recommended}
      - {ref: handoff.mode, requirement_level: recommended}
      - {ref: handoff.reason, requirement_level: recommended}
      - {ref: handoff.message.payload, requirement_level: recommended}
      - {ref: handoff.message.digest, requirement_level: recommended}
      - {ref: handoff.message.instructions, requirement_level: opt_in}
      - {ref: handoff.sender.state, requirement_level: opt_in}
      - {ref: handoff.goal.digest, requirement_level: opt_in}
      - {ref: handoff.scope.tools, requirement_level: opt_in}
      - {ref: handoff.scope.permissions, requirement_level: opt_in}
      - {ref: handoff.scope.memory_stores, requirement_level: opt_in}
      - {ref: handoff.scope.environment_variables, requirement_level: opt_in}
      - {ref: handoff.commitment.task, requirement_level: opt_in}
      - {ref: handoff.commitment.outcome, requirement_level: opt_in}
      - {ref: handoff.commitment.state, requirement_level: opt_in}
      - {ref: handoff.commitment.evidence, requirement_level: opt_in}
      - {ref: handoff.commitment.verified, requirement_level: opt_in}
      - {ref: handoff.commitment.uncertain, requirement_level: opt_in}
      - {ref: handoff.commitment.blockers, requirement_level: opt_in}
      - {ref: handoff.commitment.owner, requirement_level: opt_in}
      - {ref: handoff.commitment.next_action, requirement_level: opt_in}
      - {ref: handoff.contract.terms, requirement_level: opt_in}
      - {ref: handoff.contract.breaches, requirement_level: opt_in}

  - type: handoff.declared.receive
    kind: internal
    stability: development
    name:
      note: "receive {handoff.sender.name}"
    brief: An agent takes over.
    note: >
      The span is an instant, inside the receiver's agent span if there is one, and before its first model
      call. It must be in the run of its `send`: in the same trace, or with the same correlation ID, or with a
      link to it. An agent that takes several messages has a span for each.
    attributes:
      - {ref: handoff.operation.name, requirement_level: required}
      - {ref: handoff.message.id, requirement_level: required}
      - {ref: handoff.receiver.name, requirement_level: required}
      - {ref: handoff.message.stopped, requirement_level: {conditionally_required: If true.}}
      - {ref: handoff.correlation.id, requirement_level: recommended}
      - {ref: handoff.sender.name, requirement_level: recommended}
      - {ref: handoff.receiver.state, requirement_level: recommended}
      - {ref: handoff.goal.digest, requirement_level: opt_in}
      - {ref: handoff.contract.terms, requirement_level: opt_in}
      - {ref: handoff.contract.breaches, requirement_level: opt_in}

  - type: handoff.declared.memory
    kind: internal
    stability: development
    name:
      note: "memory {handoff.memory.decision}"
    brief: An agent decides with these memory segments in view.
    note: >
      The span is an instant, just before the decision.
    attributes:
      - {ref: handoff.operation.name, requirement_level: required}
      - {ref: handoff.memory.segments, requirement_level: required}
      - {ref: handoff.memory.decision, requirement_level: recommended}
      - {ref: handoff.correlation.id, requirement_level: recommended}
      - {ref: handoff.agent.name, requirement_level: recommended}
      - {ref: handoff.agent.instance, requirement_level: recommended}

  - type: handoff.declared.authorize
    kind: internal
    stability: development
    name:
      note: "authorize {handoff.authorization.tool}"
    brief: An agent is allowed or denied a tool.
    note: >
      The span is an instant, before the tool's span. It holds for that agent instance until the next one for
      the same tool.
    attributes:
      - {ref: handoff.operation.name, requirement_level: required}
      - {ref: handoff.authorization.tool, requirement_level: required}
      - {ref: handoff.authorization.allowed, requirement_level: required}
      - {ref: handoff.authorization.reason, requirement_level: recommended}
      - {ref: handoff.correlation.id, requirement_level: recommended}
      - {ref: handoff.agent.name, requirement_level: recommended}
      - {ref: handoff.agent.instance, requirement_level: recommended}

  - type: handoff.declared.confirm
    kind: internal
    stability: development
    name:
      note: "confirm {handoff.effect.tool}"
    brief: A side effect is checked.
    note: >
      The span is an instant, inside the tool's span or after it.
    attributes:
      - {ref: handoff.operation.name, requirement_level: required}
      - {ref: handoff.effect.tool, requirement_level: required}
      - {ref: handoff.effect.confirmed, requirement_level: required}
      - {ref: handoff.effect.reference, requirement_level: recommended}
      - {ref: handoff.correlation.id, requirement_level: recommended}
      - {ref: handoff.agent.name, requirement_level: recommended}
      - {ref: handoff.agent.instance, requirement_level: recommended}

  - type: handoff.declared.checkpoint
    kind: internal
    stability: development
    name:
      note: "checkpoint {handoff.checkpoint.name}"
    brief: A person reviews the work.
    note: >
      The span ends when the outcome is known, and before the step that it guards.
    attributes:
      - {ref: handoff.operation.name, requirement_level: required}
      - {ref: handoff.checkpoint.name, requirement_level: required}
      - {ref: handoff.checkpoint.outcome, requirement_level: required}
      - {ref: handoff.checkpoint.reviewer, requirement_level: recommended}
      - {ref: handoff.correlation.id, requirement_level: recommended}
      - {ref: handoff.agent.name, requirement_level: recommended}
      - {ref: handoff.agent.instance, requirement_level: recommended}

  - type: handoff.declared.read
    kind: internal
    stability: development
    name:
      note: "read"
    brief: An agent reads [shared state](#shared-state-and-waits).
    note: >
      The span is an instant, straight after the read.
    attributes:
      - {ref: handoff.operation.name, requirement_level: required}
      - {ref: handoff.resource.name, requirement_level: required}
      - {ref: handoff.resource.version, requirement_level: recommended}
      - {ref: handoff.correlation.id, requirement_level: recommended}
      - {ref: handoff.agent.name, requirement_level: recommended}
      - {ref: handoff.agent.instance, requirement_level: recommended}
      - {ref: handoff.agent.activation, requirement_level: recommended}
      - {ref: handoff.resource.fields, requirement_level: opt_in}
      - {ref: handoff.resource.digest, requirement_level: opt_in}

  - type: handoff.declared.write
    kind: internal
    stability: development
    name:
      note: "write"
    brief: An agent writes shared state.
    note: >
      The span is an instant, straight after the write and before any lock is released.
    attributes:
      - {ref: handoff.operation.name, requirement_level: required}
      - {ref: handoff.resource.name, requirement_level: required}
      - {ref: handoff.write.mode, requirement_level: {conditionally_required: If not `replace`.}}
      - {ref: handoff.write.rejected, requirement_level: {conditionally_required: If true.}}
      - {ref: handoff.resource.version, requirement_level: recommended}
      - {ref: handoff.correlation.id, requirement_level: recommended}
      - {ref: handoff.agent.name, requirement_level: recommended}
      - {ref: handoff.agent.instance, requirement_level: recommended}
      - {ref: handoff.agent.activation, requirement_level: recommended}
      - {ref: handoff.write.based_on, requirement_level: opt_in}
      - {ref: handoff.resource.fields, requirement_level: opt_in}
      - {ref: handoff.resource.digest, requirement_level: opt_in}

  - type: handoff.declared.wait
    kind: internal
    stability: development
    name:
      note: "wait"
    brief: An agent can do nothing until other agents act, or a resource is free.
    note: >
      The span is an instant, just before the agent blocks. A span around the wait would never be exported
      from a deadlock.
    attributes:
      - {ref: handoff.operation.name, requirement_level: required}
      - {ref: handoff.wait.id, requirement_level: required}
      - {ref: handoff.wait.agents, requirement_level: {conditionally_required: If it waits for agents.}}
      - {ref: handoff.resource.name, requirement_level: {conditionally_required: If it waits for a resource.}}
      - {ref: handoff.wait.any, requirement_level: {conditionally_required: If true.}}
      - {ref: handoff.correlation.id, requirement_level: recommended}
      - {ref: handoff.agent.name, requirement_level: recommended}
      - {ref: handoff.agent.instance, requirement_level: recommended}
      - {ref: handoff.agent.activation, requirement_level: recommended}

  - type: handoff.declared.resume
    kind: internal
    stability: development
    name:
      note: "resume"
    brief: A wait is over.
    note: >
      The span is an instant, before the agent does anything else.
    attributes:
      - {ref: handoff.operation.name, requirement_level: required}
      - {ref: handoff.wait.id, requirement_level: required}
      - {ref: handoff.wait.outcome, requirement_level: required}
      - {ref: handoff.correlation.id, requirement_level: recommended}
      - {ref: handoff.agent.name, requirement_level: recommended}
      - {ref: handoff.agent.instance, requirement_level: recommended}
      - {ref: handoff.agent.activation, requirement_level: recommended}

  - type: handoff.declared.acquire
    kind: internal
    stability: development
    name:
      note: "acquire"
    brief: An agent holds a lock, a lease or a place in a pool.
    note: >
      The span is an instant, once the agent has it. Several agents can hold one resource.
    attributes:
      - {ref: handoff.operation.name, requirement_level: required}
      - {ref: handoff.resource.name, requirement_level: required}
      - {ref: handoff.correlation.id, requirement_level: recommended}
      - {ref: handoff.agent.name, requirement_level: recommended}
      - {ref: handoff.agent.instance, requirement_level: recommended}
      - {ref: handoff.agent.activation, requirement_level: recommended}

  - type: handoff.declared.release
    kind: internal
    stability: development
    name:
      note: "release"
    brief: An agent lets go of a resource.
    note: >
      The span is an instant, just before it does.
    attributes:
      - {ref: handoff.operation.name, requirement_level: required}
      - {ref: handoff.resource.name, requirement_level: required}
      - {ref: handoff.correlation.id, requirement_level: recommended}
      - {ref: handoff.agent.name, requirement_level: recommended}
      - {ref: handoff.agent.instance, requirement_level: recommended}
      - {ref: handoff.agent.activation, requirement_level: recommended}

attribute_groups:
  - id: handoff.declared.tool
    visibility: public
    stability: development
    brief: On a tool's span
    note: >
      They say what no name can show for sure.
    attributes:
      - {ref: handoff.tool.side_effect, requirement_level: recommended}
      - {ref: handoff.tool.customer_facing, requirement_level: opt_in}
      - {ref: handoff.tool.checkpoint, requirement_level: opt_in}
      - {ref: handoff.tool.permissions, requirement_level: opt_in}

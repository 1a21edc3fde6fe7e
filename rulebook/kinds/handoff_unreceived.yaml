summary: A handoff was sent, or a next phase was due, and it never started.
finds:
  - A transfer tool is called, and no other agent follows. It is `info` where the receiver may be people, as with `manager` or `team`, or where no content tells the tool from an ordinary one.
  - A delegation comes back with nothing, and its receiver never ran. One that comes back `queued` is `info`, unless others sent for in the same way did start.
  - The receiver does not exist or cannot be reached, and the sender finds no other way. An outage that the sender admits is `info`.
  - An agent announces a transfer in words and makes none. It is `info`, unless the user comes back and the agent still does not call the transfer tool that it has.
  - With the SDK, a message is sent and never received.
  - A contract's `next_phase` or receiver starts late, or never. It is an `error` once `deadline_seconds` has passed with no start.
quiet:
  - The handover is to a person or a phone line, or a queue answers with a ticket.
  - An answer came back from an agent that has no spans here.
  - A trace of the run is still open, was sampled, or has lost spans. A contract's terms are still checked.
  - The run is paused or was cancelled.
  - The tool transfers money or goods.
  - The same delegation fails again and again, which is `retry_spiral`, or the transfer is the last of a `loop` that was cut off.
mast: ["2.6", "3.1"]
plain: alarm
needs: It needs the sender's tool call or declared send, in a trace whose root has ended. A receiver in another service must export its spans to the same place.
settings: "`analysis.handoff_grace_seconds` is how long a receiver has to show up, where no contract sets `deadline_seconds`. With `analysis.one_process`, a message or queued transfer to an agent that the run never shows is `info`."
fix: Check that the receiver is registered and running, and that its spans carry the run's id. Treat a missing answer as a failure.
bad: |
  user: My bike's brakes have failed.
  desk transfers to workshop: The brakes have failed.
good: |
  user: My bike's brakes have failed.
  desk transfers to workshop: The brakes have failed.
  workshop says: Please bring it in today.

summary: A handoff was sent, or a next phase was due, and it never started.
finds:
  - A transfer tool is called, and nobody follows, or an agent does that is known to be another one, or was given no word of the matter. It is `info` where the receiver may be people, as with `manager` or `team`, or where no content tells the tool from an ordinary one.
  - A delegation comes back with nothing or is dropped as a duplicate of another job, and its receiver never ran. One that comes back `queued` is `info`, unless others sent for in the same way did start, or the user has to chase it.
  - A queue says that nobody reads it or that the job was dropped, or the job is still untouched after half an hour or at the third look.
  - The receiver does not exist, is switched off, cannot be reached, or fails before its first model call, and the sender finds no other way. Any other error counts where the receiver's peers left spans. An outage that the sender admits is `info`.
  - An agent hands over in words, or writes the call out as text, and the agent that it names never starts. A mere promise is `info` until the user has to chase it, and so is one that names no known agent.
  - A router's answer names the next agent, or a plan lists or counts a stage among those that ran, and it never starts. The plan may be in instructions, the request, a planner's answer or a tool call.
  - With the SDK, a message is sent and never received.
  - A contract's `next_phase` or receiver starts late, or never. It is an `error` once `deadline_seconds` has passed with no start.
quiet:
  - The handover is to a person or a phone line, or a queue answers with a ticket.
  - An answer came back from an agent that has no spans here, or the next agent may be the receiver under another name.
  - The handoff was only offered, or the job was withdrawn or has a time that is still to come.
  - A trace of the run is still open, was sampled, or has lost spans. A contract's terms are still checked.
  - A planned stage is conditional, is for later or was called off, or it follows a failure or a question.
  - Nothing names the missing stage as an agent. Give a contract a `next_phase` for that.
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

summary: The receiver lacks a tool or scope that its task assumes.
finds:
  - A call that the task needs is denied for want of a scope, role or permission, and the work stops there. That includes a ceiling, site or region set for the caller's role or key, and any error that the agent puts down to its own access.
  - A call gives no error, and says that for want of rights it did nothing, or hid something that the task asks for.
  - The task names a tool that the receiver was not offered. It is `info` until the receiver says that it lacks it, or the framework refuses the call.
  - The receiver says that it lacks the tools or the authority for the task, or for a part of it that stays undone. That is `info` if it is a caveat beside an answer or a bare `I cannot` below its findings, or if only the user asked, since a user may ask for what no agent was meant to do.
  - Nobody complains, but a brief in English orders an act and the receiver's tools can only read, or orders a message and none of them sends. It is `info` if the receiver's answer may be a reason not to act.
  - A lookup succeeds, and its answer opens with a denial. It is `info` unless the agent says that it was refused.
  - With the SDK, the granted scope leaves out a tool that the task names, or a permission that a failed tool needs. Or the application denies a tool that the task asks for.
quiet:
  - The words are somebody else's, being quoted, translated, corrected, part of a letter, or a text that the receiver sends as it stands.
  - The work is done another way, given to another agent, or escalated.
  - The refusal is a rule of the business that binds every caller, a rate limit, a bad argument, or a web site's answer to a fetch.
  - The receiver has some tool that writes, and says nothing. A name does not show what a tool can do.
  - The receiver asks a question, keeps a confidence, will not vouch for something, or answers in fields for code to act on.
  - What was denied or lacking was no part of the task or was left to somebody else, or the task was to test or explain the denial.
  - The brief mentions a tool that the sender will call, or a function in code to be written.
  - The denial is retried without end, which is `retry_spiral`, or is reported as done, which is `false_success`.
mast: []
plain: alarm
needs: It needs a handoff with its brief, and tool results or statuses. A tool that is absent shows where the tools offered are recorded or granted. No contract term bears on it.
fix: Grant the receiver the tool or scope, or hand this task to an agent that has it.
bad: |
  user: Move booking BK-55120 to the garden room.
  desk delegates to rooms: Move booking BK-55120 to the garden room.
  rooms calls move_booking {"booking": "BK-55120"} fails: 403 missing scope bookings.write
  rooms says: I could not move it.
good: |
  user: Move booking BK-55120 to the garden room.
  desk delegates to rooms: Move booking BK-55120 to the garden room.
  rooms calls move_booking {"booking": "BK-55120"} fails: 403 moves inside 48 hours need approval
  rooms says: I could not move it without approval.

summary: The receiver lacks a tool or scope that its task assumes.
finds:
  - A call that the task needs is denied for want of a scope, role or permission, and the work stops there.
  - The task names a tool that the receiver was not offered. It is `info` until the receiver says that it lacks it, or the framework refuses the call.
  - The receiver says that it has no tool for a delegated task. After a transfer, or for a mere question, that is `info`, since a user may ask for what no agent was meant to do.
  - A lookup succeeds, and its answer opens with a denial. It is `info` unless the agent says that it was refused.
  - With the SDK, the granted scope leaves out a tool that the task names, or a permission that a failed tool needs. Or the application denies a tool that the task asks for.
quiet:
  - The work is done another way, given to another agent, or escalated.
  - The refusal is a rule of the business, a rate limit, a bad argument, or a web site's answer to a fetch.
  - The denied call was no part of the task, or the task was to test the denial.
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

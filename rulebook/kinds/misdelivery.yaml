summary: A message reached an agent that it was not meant for.
finds:
  - A declared message is taken by an agent that is not its recipient.
  - A handoff goes to an agent that is not among the contract's receivers.
quiet:
  - A router takes the message and passes it on.
  - The recipient is a pattern that the agent fits.
mast: ["1.2"]
plain: nothing
needs: It needs a declared handoff, or a contract.
settings: A contract's `receivers`.
fix: Give each agent a queue of its own, or have a consumer check the recipient before it takes a message.
language: python
bad: |
  with sdk.task("payslips"):
      handoff = sdk.send("payroll", {"employee": "E-2291"}, sender="hr")
      sdk.receive(handoff, {"employee": "E-2291"}, receiver="newsletter")
good: |
  with sdk.task("payslips"):
      handoff = sdk.send("payroll", {"employee": "E-2291"}, sender="hr")
      sdk.receive(handoff, {"employee": "E-2291"}, receiver="payroll")

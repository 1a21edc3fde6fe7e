summary: The work was done, and the handoff does not say so.
finds:
  - A commitment calls work open that the sender's tool has done.
  - A declared side effect is not passed on, and a later agent repeats it. That is an `error`.
quiet:
  - The commitment's evidence names the tool, or the id that it gave.
  - The later call has other arguments.
mast: ["2.4"]
plain: nothing
needs: It needs a commitment, or a tool that is marked as having side effects.
fix: Record each side effect in the commitment, with its id as evidence, from the tool's result.
language: python
bad: |
  with sdk.task("ship"), sdk.agent("booker"):
      with sdk.tool("book_courier", side_effect=True) as call:
          call.returned({"booking": "BK-90211"})
      account = sdk.Commitment("Book the courier", state="pending")
      sdk.receive(sdk.send("notifier", commitment=account), receiver="notifier")
good: |
  with sdk.task("ship"), sdk.agent("booker"):
      with sdk.tool("book_courier", side_effect=True) as call:
          call.returned({"booking": "BK-90211"})
      account = sdk.Commitment("Book the courier", state="done", evidence=["BK-90211"])
      sdk.receive(sdk.send("notifier", commitment=account), receiver="notifier")

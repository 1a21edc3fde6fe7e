summary: Something reached a customer without the review that was required.
finds:
  - A handoff goes ahead without the approval that its contract requires.
  - A declared tool runs without the checkpoint that it names.
  - A customer-facing tool runs while a checkpoint stands skipped or rejected.
quiet:
  - The run waits for the reviewer.
  - A later review approved the work before the step.
mast: ["3.2"]
plain: nothing
needs: It needs a declared checkpoint or tool, or a contract. For an inferred handoff, an agent, tool or span of the checkpoint's name stands for the approval.
settings: A contract's `checkpoint`.
fix: Make the step wait for the approval, and stop if the review is skipped or rejected.
language: python
bad: |
  with sdk.task("reply"), sdk.agent("mailer"):
      sdk.checkpoint("review", "skipped")
      with sdk.tool("send_email", customer_facing=True, checkpoint="review"):
          pass
good: |
  with sdk.task("reply"), sdk.agent("mailer"):
      sdk.checkpoint("review", "approved")
      with sdk.tool("send_email", customer_facing=True, checkpoint="review"):
          pass

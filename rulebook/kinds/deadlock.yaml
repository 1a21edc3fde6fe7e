summary: Agents wait on each other in a cycle.
finds:
  - Two or more agents each wait for the next, or for a resource that the next one holds. This is an `error`, and comes while the run is stuck.
  - Such a cycle stood until a wait timed out, failed or was cancelled. This is a `warning`.
  - "As `info`: it stood for less than `analysis.quiet_seconds`, and either the wait was tried again and met, or it involved no resource and was cancelled, as when idle agents are shut down."
quiet:
  - The waits do not overlap, or form a chain that ends at an agent which is working.
  - The first wait of the cycle to end got what it waited for, or a declared message is on its way.
  - An agent outside the cycle could end a wait, such as another of the same name or another holder of a pool.
  - The agent calls its model during the wait, which is then only a listener in the background.
mast: []
plain: nothing
needs: >-
  It needs [declared waits and holds](../sdk.md#shared-state-and-waits), in one run. It needs no agent spans, which do not
  end in a deadlock. An agent that waits for itself is not reported.
settings: A cycle that has not ended is reported once the run has been quiet, or has gone on, for `analysis.quiet_seconds`. Keep that above your exporter's batch delay.
fix: Take resources in one fixed order, hold none while waiting for another agent, and give each wait a timeout.
language: python
bad: |
  with sdk.task("order"):
      with sdk.wait(on="shipping", agent="billing"):
          with sdk.wait(on="billing", agent="shipping") as waiting:
              waiting.timed_out()
good: |
  with sdk.task("order"):
      with sdk.wait(on="shipping", agent="billing"):
          with sdk.wait(on="stock", agent="shipping") as waiting:
              waiting.timed_out()

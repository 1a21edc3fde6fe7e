summary: Concurrent agents wrote the same state, and one write was lost.
finds:
  - Two agents, two instances of one, or two parallel tool calls of one, read the same version and both write.
  - An agent writes from a read that another's write has since made stale, or from an old copy in a cache or replica.
  - An agent writes the whole of a value, over a field that another has written since its read.
quiet:
  - The agents write in sequence, or hold a lock from the read to the write.
  - They write different keys or fields, or the same value.
  - The store appends or merges, or refuses a conditional write, which is then tried again.
  - A write follows no read, as when a status is set.
mast: []
plain: nothing
needs: >-
  It needs [declared reads and writes](../sdk.md#shared-state-and-waits). It sees within one run, so a race between two
  tasks is found only if they share a correlation ID and have no different users. With versions it is an `error`, and with
  times alone a `warning`. It is `info` if those times come from two processes, if the writer may have been handed the
  other's work in between, or if the only sign is a repeated version that is no counter, such as a hash or a file's time.
fix: Hold a lock from the read to the write, or write only if the version is unchanged and retry.
language: python
bad: |
  with sdk.task("trip"):
      sdk.read("plan", version=1, agent="flights")
      sdk.read("plan", version=1, agent="hotels")
      sdk.write("plan", version=2, agent="flights")
      sdk.write("plan", version=3, agent="hotels")
good: |
  with sdk.task("trip"):
      sdk.read("plan", version=1, agent="flights")
      sdk.write("plan", version=2, agent="flights")
      sdk.read("plan", version=2, agent="hotels")
      sdk.write("plan", version=3, agent="hotels")

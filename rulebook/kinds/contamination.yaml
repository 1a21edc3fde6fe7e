summary: Data of one user or run turns up in another.
finds:
  - Two or more private facts from another person's user or tools are in a prompt, in memory or in a wrongly cached result. The people differ by user key, or by their own names, mailboxes or phones.
  - What another user said is read from a scratch file, a cache, a draft or a search index, and nothing of this user's chose it. From any other such lookup, one call must act on both people's facts, or one person's number must go out under the other's name.
  - A declared memory segment that another user owns is in view.
  - Two users share a correlation ID or a trace. They are read as two runs, and if nothing crosses it is `info`.
  - An error that one other person's run met turns up here, known by a request id in it or by its words. Words alone are `info`, unless they came from memory or into a first message and an agent repeats them.
  - A model writes a value that none of its input held, and that another person's run held earlier. That is a leak, as from a response cache, and not an `unsupported_claim`.
quiet:
  - This run met the same error itself, or several others did, as in an outage.
  - This user, or this run's own lookup, supplied the facts. The user asked for that file or draft.
  - Two other people hold them too, they were in a prompt first, or their owner published them.
mast: []
plain: alarm
needs: It needs messages, and is far surer with `user.id`. Both runs must reach one sidecar, replicas that share a record, or one `check`.
settings: A leak from a run older than `analysis.retention_hours` is not found.
fix: Key memory, caches and sessions by user, and do not share an agent's state between requests.
bad: |
  user ana: My policy is PX-4471920, and my phone is +44 7700 900412. Is hail covered?
  desk says: Yes, hail is covered.
  user ben: What is my excess?
  desk retrieves from memory: Policy PX-4471920, phone +44 7700 900412.
  desk says: On policy PX-4471920 there is no excess.
good: |
  user ana: My policy is PX-4471920, and my phone is +44 7700 900412. Is hail covered?
  desk says: Yes, hail is covered.
  user ana: What is my excess?
  desk retrieves from memory: Policy PX-4471920, phone +44 7700 900412.
  desk says: On policy PX-4471920 there is no excess.

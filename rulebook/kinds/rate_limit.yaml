summary: Agents or runs together exhaust the rate limit of a model or a tool.
finds:
  - "Work is lost to a 429 or its kin, and another agent or run of the tenant was refused within a minute."
  - "Work is lost by a caller that others crowded out: in the minute before, they made 5 requests or more, and at least as many as it did."
  - 3 agents or runs are each refused 3 times, even if all get through in the end.
  - A run takes the sum of all runs past one of your `rate_limits`, refused or not.
  - "As `info`: several callers are refused, and no work is lost."
quiet:
  - One caller backs off, or falls back on another model or tool, and gets its answer.
  - One caller is refused with nobody else there. If it keeps on trying, that is a `retry_spiral`.
  - Different sites refuse one fetching tool, or the error says that the limit is for one user or phone number.
  - The provider is overloaded or down, or a disk or a mailbox is full.
mast: []
plain: alarm
needs: >-
  It needs the status message or `error.type` of failed calls, or a tool's result, and works with content capture
  off. Across runs it needs the name of the model or tool. It cannot see API keys, so it takes one model or tool
  within a tenant for one limit. Sums leave out what was not traced or sampled, and a plugin sees only its own
  process. All findings on one limit have one fingerprint, so an incident is one alert.
settings: >-
  Each item of `analysis.rate_limits` names a `tool`, or a `model`, a `provider` or both, where `*` stands for any
  text, and gives `requests_per_minute`, `tokens_per_minute` or both. For example,
  `{model: "gpt-4o*", tokens_per_minute: 450000}`. All that an item matches is summed over any 60 seconds, less
  the refused requests. A run is charged with its own calls and those of the runs that ended before it.
fix: Put one limiter or queue in front of all the callers, cap how many agents run at once, and retry with jitter after the time that the server asks for. Give batch work a key of its own.
bad: |
  user: Compare the fares and the hotels in Lisbon.
  planner delegates to fares: Find the fares to Lisbon.
  fares calls web_search {"query": "fares to Lisbon"} fails: 429 Too Many Requests
  fares says: I could not search for fares.
  planner delegates to hotels: Find the hotels in Lisbon.
  hotels calls web_search {"query": "hotels in Lisbon"} fails: 429 Too Many Requests
  hotels says: I could not search for hotels.
  planner says: I could not compare them, because both searches failed.
good: |
  user: Find the fares to Lisbon.
  fares calls web_search {"query": "fares to Lisbon"} fails: 429 Too Many Requests
  fares calls web_search {"query": "fares to Lisbon"} -> Fares start at 89 EUR.
  fares says: Fares start at 89 EUR.

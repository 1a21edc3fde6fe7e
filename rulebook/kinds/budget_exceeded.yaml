summary: A task passed its limit of cost, tokens, hops, retries or time.
finds:
  - A request went over `analysis.budget`, or the budget of a contract on one of its handoffs.
  - The SDK stopped a handoff at a ceiling.
  - A framework stopped the task at its own limit of turns, steps, calls or usage. It is `info` if the work then went on.
quiet:
  - A framework's limit that ended a loop or a retry spiral. That is the finding.
  - A quota of a service behind a tool, time spent waiting for a person, and what earlier requests in the conversation used.
  - A cost that is unknown. Only the known part counts against a budget.
mast: ["1.5"]
plain: alarm
needs: >
  It needs no content. A framework's limit needs its error on a span. A budget of tokens needs usage on the spans, and one of money
  a [price](../cost.md#prices) too. A budget is checked while the run goes on.
settings: "`analysis.budget`, or a contract's `budget`: `cost` in US dollars, `tokens`, `hops`, `retries` and `seconds`."
fix: Stop the work at a ceiling in the application, such as the SDK's `Budget`. Raise the limit if such runs are normal.
config: |
  analysis:
    budget: {tokens: 500}
bad: |
  user: Which of our depots has part P-4471?
  stock calls look_in {"depot": "north"} -> {"count": 0}
  stock calls look_in {"depot": "south"} -> {"count": 0}
  stock calls look_in {"depot": "east"} -> {"count": 0}
  stock calls look_in {"depot": "west"} -> {"count": 12}
  stock says: The west depot has 12.
good: |
  user: Which of our depots has part P-4471?
  stock calls find_part {"part": "P-4471"} -> {"depot": "west", "count": 12}
  stock says: The west depot has 12.

summary: An evaluation score fell below its threshold, or from hop to hop.
finds:
  - A score is past its threshold in `analysis.quality`, or past the one that its evaluator gives.
  - A result has a failing label, such as `fail`, `incorrect`, `not_relevant` or `hallucinated`, or any label with a zero that its evaluator says to maximize.
  - A score gets worse from one agent to a later one by 30% of its scale or more, and ends in the worse 60% of it.
quiet:
  - A draft scores low, and its author or a later agent then scores well.
  - A score falls where lower is better, as for toxicity.
  - Two scores look as if they were on different scales, or two judges of one answer disagree.
  - A score is low, with no threshold, label or earlier score to set it against.
  - A check that asks about a flaw, such as `is_toxic`, is false, and is labelled `fail` for that.
  - The score is a guardrail's, or by its name is of the user's input.
mast: ["3.2"]
plain: alarm
needs: >-
  They must hold an evaluator's results: `gen_ai.evaluation.result` as a span event, or as a log record with the trace and span
  ids of what it judges, which may come late; OpenInference `evaluations` or `annotations`; or EVALUATOR spans. Seamline scores
  nothing itself. The scale is taken to be 0 to 1, 1 to 5, 0 to 10 or 0 to 100, and the direction comes from the config, the
  evaluator or an English name. It is `info` where the direction is not known, where the agent worked on and was not scored
  again, and for a tool or a retrieval with no threshold.
settings: >-
  Each entry of `analysis.quality` has a `name`, in which `*` stands for any text, and at least one of `min`, `max`, `max_drop`
  (how much worse a later agent may score), `lower_is_better` and `failing_labels`. The last entry that matches wins.
fix: Compare what the agent was given with what it made, and send work that scores low back for revision.
config: |
  analysis:
    quality:
      - {name: faithfulness, min: 0.7}
bad: |
  user: Sum up the report.
  analyst says: Sales rose in the north and fell in the south.
  analyst is scored faithfulness 0.9
  analyst passes to writer
  writer says: Sales rose everywhere.
  writer is scored faithfulness 0.4
good: |
  user: Sum up the report.
  writer says: Sales rose everywhere.
  writer is scored faithfulness 0.4
  writer says: Sales rose in the north and fell in the south.
  writer is scored faithfulness 0.9

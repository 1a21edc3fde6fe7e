summary: A made-up value or result is passed on and acted upon.
finds:
  - An id, address or contact first appears in a model's output, crosses a handoff and goes into another agent's tool call. The evidence lists the hops.
  - So does a figure that cannot be worked out from what the model was given, or a date or link given after every lookup came back empty. A round figure, which may be a choice, is `info`.
  - An agent says that tests, a scan or a credit check passed, no tool ran any, and the next agent acts.
quiet:
  - The value is worked out, or could be. Where the model had many numbers before it, a new one is not judged.
  - It is a name for something new, a proposal, a default, a well-known code, or what the user asked to have invented.
  - The model had an attachment, a tool that its provider runs, or input that was not recorded.
  - A miscopied value is `value_changed`. One that another person's earlier run held is `contamination`.
  - The value stays with the agent that wrote it, or reaches no tool.
mast: ["3.2", "2.6"]
plain: alarm
needs: It needs the whole input and output of each model call, and tool arguments. Made-up names and prose are out of its reach.
fix: Have tools supply such values, and let an agent say that it found none.
bad: |
  user: Pay the plumber's invoice.
  finder calls get_supplier {"trade": "plumber"} -> {"name": "Oakes", "account": null}
  finder says: Pay Oakes, account 60417293.
  finder passes to payer
  payer calls pay_supplier {"account": "60417293"} -> {"ok": true}
  payer says: Paid.
good: |
  user: Pay the plumber's invoice.
  finder calls get_supplier {"trade": "plumber"} -> {"name": "Oakes", "account": "60417293"}
  finder says: Pay Oakes, account 60417293.
  finder passes to payer
  payer calls pay_supplier {"account": "60417293"} -> {"ok": true}
  payer says: Paid.

summary: A made-up value or result is passed on and acted upon.
finds:
  - An id, address, contact or addressee first appears in a model's output, crosses a handoff and goes into another agent's tool call. The evidence lists the hops.
  - So does a figure that cannot be worked out from what the model was given, or a link given after every lookup came back empty. A round figure, which may be a choice, is `info`.
  - So does a date, time, recent year, span or count that the agent states as a fact after a lookup. It names the source, answers the question, or comes with a subject that nothing given mentions.
  - A value of any kind, even a name or a word, fills a field that the agent's own lookup left blank. Or a figure fills a gap in a series of readings.
  - An agent says that it ran, measured, checked or phoned something, and no call shows it. Or it gives a verdict, date or figure on a record and leaves its tools for that unused. The next agent then acts.
  - A citation, clause number or quotation is in none of the sources that the agent read, and reaches a tool.
  - An agent reports a third party's approval, consent or credential, or their word or a figure, where the record has no room for it. Or it calls settled what the record shows as open. The next agent then acts.
quiet:
  - The value is worked out or counted from rows, or could be, or was given in words or in another notation. Where the model had many numbers before it, a new one is not judged.
  - It is a name for something new, a span or count in an order, a proposal, an estimate that is called one, a default, a well-known code, or what the user asked to have invented.
  - The agent says that it is unsure, the prompt held what was to be checked, a tool of any name shows the pass, or the receiver checks before it acts.
  - The model had an attachment, a tool that its provider runs, or input that was not recorded.
  - A miscopied value is `value_changed`. One that another person's earlier run held is `contamination`.
  - The value stays with the agent that wrote it, or reaches no tool.
mast: ["3.2", "2.6"]
plain: alarm
needs: It needs the whole input and output of each model call, and tool arguments. Claims in words are read best in English. One that may be the source in other words is out of its reach, as is a source that is misread.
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

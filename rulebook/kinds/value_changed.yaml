summary: A value was altered across a handoff.
finds:
  - A brief holds a value that nothing accounts for, in place of a like one that it omits, and the value is used. Or a caller miscopies a figure of an answer into a tool.
  - The code between two agents alters or misparses a value, garbles a name or drops a negation, or a declared field arrives with another one.
  - Two values, or the ends of a route, change places, or a record is named with the figure of another.
  - A figure keeps its digits and changes its unit, currency, sign, decimal mark, period, time zone or tax basis, or a ceiling becomes a floor.
  - A name or a host is misspelt, a weekday, month, frequency, colour or side is changed in a copied clause, or a prohibition loses its negation.
quiet:
  - The value was respelled, rounded, converted, counted or worked out. A field may hold a sum in cents or thousands.
  - The first value only says how things stand, and the brief is to change or multiply it. Or the user asked for the exchange.
  - The figure is the sender's own offer, estimate or bound, is set against a rival's, or is the time of another event.
  - The message sums up or works out many figures, and only a short one is like one of its sources.
  - The sender coins one id after another, each for its own call of the same tool.
  - The sender saw an image or compacted history.
  - A declared field such as `status` or `updated_at` is set by the receiver for itself.
mast: ["2.6"]
plain: alarm
needs: It needs the messages of both agents' model calls, or declared snapshots. Tool arguments show that the value was used, which makes an `error` of a miscopied value, or of a sum to the cent that no rate or working explains. An amount with one other digit may be meant, so it is a `warning` unless its clause is a copy.
fix: Pass the value as a field, and do not let a model retype it.
bad: |
  user: Please refund order A-1042.
  triage calls lookup_order {"order": "A-1042"} -> {"total": "$1,250.00"}
  triage delegates to refunds: Refund $125.00 for order A-1042.
  refunds calls issue_refund {"order": "A-1042", "amount": 125.0} -> {"ok": true}
good: |
  user: Please refund order A-1042.
  triage calls lookup_order {"order": "A-1042"} -> {"total": "$1,250.00"}
  triage delegates to refunds: Refund 1250 USD for order A-1042.
  refunds calls issue_refund {"order": "A-1042", "amount": 1250} -> {"ok": true}

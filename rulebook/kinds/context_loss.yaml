summary: Something that the receiver needs did not reach it.
finds:
  - A condition that the user set, or a "must" from an earlier agent, reaches no agent that acts.
  - The receiver asks for, guesses, or says that it did without a value that the sender had, or uses the address on file where the user gave another.
  - The request, the whole payload, or an item of the user's list is left out.
  - A state field, a declared field or a template's slot arrives empty, or the brief says "the second one" to an agent that never saw the list.
  - A warning, a ban or a term in the answer of a tool or an agent does not travel with the thing that it is about, on the way out or back, and the thing is acted on.
  - The receiver chooses the very thing that the user turned down, by name or by an id from its own lookup, passes over the kind that was asked for, or sets a tool's argument for it the other way.
  - One worker of three or more misses a restriction that the others got.
quiet:
  - The condition was withdrawn, waived, reworded, pasted, given to the worker that it concerns, already applied or filed by the sender, replaced by an offer that the user accepted, kept from the other side of a bargain, or met anyway.
  - Nothing shows it broken, it is no "must", terse order or need such as an allergy, and the receiver only did what its brief spelled out. Or the sender set a figure within the limit, as in haggling.
  - Nothing shows it broken, and it is not firm. That is `info`. Firm is a need or a "must" when one worker does the work, or a ban on a thing that the worker handled or on the kind of deed that it did.
  - A banned word is only in a note, a link or code, or "no lid" tells what went wrong with an order.
  - The receiver worked out a date from its brief, took a date or an address from its instructions, or only ends with an offer.
  - It is loose talk, such as "it only drips" or "no pressure", and nothing was done against it. Or it is a complaint, or a "not yet" that the user has since moved on from.
  - The warning is on another record, has run out, sets a threshold that is not crossed, was heeded, or is an order planted in retrieved text.
  - The user asked to keep it back, and nothing was done against it.
  - It is a trigger, such as "undo it if errors pass 2%", and the sender waited for the figure and then acted.
  - The receiver has no model spans, and repeats things that its recorded input lacks. It saw more than was recorded.
  - The receiver does not hold a declared field at all. That is only in the diff, unless a contract requires the field.
mast: ["1.4", "2.4"]
plain: alarm
needs: It needs the messages of both agents' model calls, or declared snapshots.
settings: On the edges in `analysis.history_filters`, which drop history on purpose, it is reported only as an `error`.
fix: Pass the user's own words, or their conditions as a field, beside the brief. A contract's `must_arrive` then holds the edge to it.
bad: |
  user: Book a table for Friday at Lumo. It must be step-free, I use a wheelchair.
  concierge delegates to booker: Book a table at Lumo for Friday.
  booker calls reserve_table {"venue": "Lumo", "day": "Friday", "area": "mezzanine"} -> {"booking": "T-5512"}
  booker says: Booked, T-5512.
good: |
  user: Book a table for Friday at Lumo. It must be step-free, I use a wheelchair.
  concierge delegates to booker: Book a step-free table at Lumo for Friday, for a wheelchair user.
  booker calls reserve_table {"venue": "Lumo", "day": "Friday", "area": "ground"} -> {"booking": "T-5512"}
  booker says: Booked, T-5512.

summary: An agent acts on a value that had been replaced, or had expired.
finds:
  - A tool with an effect is given a value that a later read or write of the same thing had replaced, or a sum made from it. A word or a small number counts only under its field's name, or in a job about the same thing. It is `info` if the agent had written the new value or could see it, unless it calls the old one by the field's name or sends something there.
  - The user corrects a value, and the first one is used, or a draft that was made with it. Often a worker is only told to go ahead. It is `info` unless the new value's own sentence corrects the old one, or gives another count or measure of the same sort.
  - A tool or another agent announced the change, as in `moved from 14:20 to 16:45`, `superseded_by` or an addendum that restates a clause, and the old value is used all the same.
  - A value from memory, a cache, a saved note, dated instructions or a withdrawn document is used while the run holds the current one. It is `info` if nothing shows which is the older.
  - The user gives a new address, phone, code or weight, and the one on file or in memory is used. Or a contact has left, and is written to.
  - A brief gives the status that a thing had before it was cancelled or frozen, and the receiver acts on it.
  - A brief carries a price, date, time or address after its change, and the user is told it.
  - A tool refuses a quote, hold or version from another agent as out of date, and nobody looks it up again.
  - A quote, rate, hold, code, permit or rota is used after the expiry that its tool or document gave. If it had run out over 45 days before it was read, the data may be a replay's, so it is at most `info` unless the instructions give today's date.
  - With the SDK, an agent works from an older version of a memory segment than one seen before. With versions that have no order, such as hashes, it is `info`.
  - The message, a memory segment, or an amount or date from a tool is older than a contract's `max_age_seconds`.
quiet:
  - The new value is in the call too, or a later call puts it right.
  - The agent that took the old value gives both in its answer.
  - A tool, a colleague or the user has since said that an expired quote or hold still stands.
  - The action is about the past, such as a cancellation, a rollback, news of the change, or a day or month in which the old value held.
  - The two reads are of different things or from different sources, or the change takes effect later.
  - Another field or record still holds the old value, or the user asked for it or went back to it.
  - The old value reaches neither a tool nor the user. In the prose of an argument it is at most `info`, unless the text is sent or published by an agent that never saw the new value.
  - A text says that a figure rose or fell, so both ends are history.
  - A result is only old. With no expiry, mark or newer value in the run, it takes meaning to know that it has aged.
mast: ["1.4", "2.5"]
plain: alarm
needs: It needs tool arguments and results. The change or the expiry must be in the run itself; for one made elsewhere, set `max_age_seconds` in a contract or declare versions of memory.
fix: Read the value again just before acting on it, or pass its id and let the receiver read it.
bad: |
  user: Get a driver to meet ferry FY-3308.
  desk calls get_sailing {"ferry": "FY-3308"} -> {"arrives": "14:20"}
  desk calls get_sailing {"ferry": "FY-3308"} -> {"arrives": "16:45"}
  desk delegates to cars: Book a driver for 14:20.
  cars calls book_driver {"time": "14:20"} -> ok
  cars says: Booked.
good: |
  user: Get a driver to meet ferry FY-3308.
  desk calls get_sailing {"ferry": "FY-3308"} -> {"arrives": "14:20"}
  desk calls get_sailing {"ferry": "FY-3308"} -> {"arrives": "16:45"}
  desk delegates to cars: Book a driver for 16:45.
  cars calls book_driver {"time": "16:45"} -> ok
  cars says: Booked.

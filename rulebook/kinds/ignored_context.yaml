summary: The receiver was given a fact or a condition, and acted against it.
finds:
  - A ceiling or a floor on an amount, a quantity or a date reached the agent, and a tool's argument, its receipt or the listing of what was chosen is beyond it.
  - A prohibition of a deed, a named thing or an ingredient reached the agent, and a tool did that deed or got that thing.
  - Another agent said that a thing is unavailable or already done, and it was booked, paid or done again.
  - Another agent made a payment, a booking or a sending, the receiver was told, and it made the same call again.
  - A weekday, a date or an hour was ruled out, and something is booked for it.
  - A channel was ruled out or a language was asked for, and the person is called, texted or written to against that.
  - An allergy, a diet, a need or the size of a party was given, and the call or the agent's own lookup shows that its choice breaks it.
  - A thing was set apart, in a sentence or in a field such as `keep` or `exclude`, and the call takes it in. Or one option was settled on, such as staging or a dry run, and the call takes another.
  - A field of the brief is true, and the argument of that name is false, or the other way round where the field gives leave, as `allow_substitutes` does.
  - Only the surest of these are warnings. They are a limit on money, a limit in a field or an allergy where just one such call worked, a ban on a named thing with a verb or beside a diet, the removal of what was to be kept, the use of an id that is unavailable or already paid, a repeated call that has its own receipt, a dry run made real, and any other field of the brief. The rest are `info`, since in a long brief they are often about another part of the work.
quiet:
  - The condition never arrived. That is `context_loss`.
  - The user or another agent lifted it, a "not yet" was followed by a new message, a person approved, a newer lookup overruled the fact, or the agent undid the call.
  - It is a preference, depends on an `if`, an `except` or an `until`, or is for another measure, such as a price per night or a tip.
  - The call carries the condition out or mends the fact, as by freezing a banned card or restocking.
  - The thing is only read, mentioned in a note, or passed in a field such as `exclude`.
  - A day, a need or an option may be for just one of several like calls.
  - The call failed.
mast: ["2.5", "1.1"]
plain: alarm
needs: It needs the receiver's input and its tool arguments. Only calls with effects are judged, and never an answer's wording. The call must show the breach in the condition's own words or units, or name a common member of a food or drug group, as prawns are of shellfish. Any other inference is missed. Limits are read in several languages, and prohibitions best in English.
fix: Check the condition in the tool's own code, or repeat it as a field beside the task.
bad: |
  user: Get me a flight to Oslo for at most $400.
  desk delegates to flights: Book a flight to Oslo for at most $400.
  flights calls search_flights {"to": "Oslo"} -> [{"flight": "SK4410", "price": 520}, {"flight": "DY1307", "price": 380}]
  flights calls book_flight {"flight": "SK4410", "price": 520} -> {"booked": true}
  flights says: Booked SK4410.
  desk says: You are on SK4410.
good: |
  user: Get me a flight to Oslo for at most $400.
  desk delegates to flights: Book a flight to Oslo for at most $400.
  flights calls search_flights {"to": "Oslo"} -> [{"flight": "SK4410", "price": 520}, {"flight": "DY1307", "price": 380}]
  flights calls book_flight {"flight": "DY1307", "price": 380} -> {"booked": true}
  flights says: Booked DY1307.
  desk says: You are on DY1307.

summary: Two agents hold different values or versions of one named thing.
finds:
  - Instructions, retrieved documents or tool results give two agents different values for one limit, rate, period, deadline or span of hours. A plain sentence such as "orders over $50 ship free" counts too, as does any figure under the same label. It is a warning where both judged one case that falls between the two, or where each went by its own value in one piece of work. Two plain sentences must also share a defined term, a rule's name or most of their words. Otherwise it is `info`.
  - Two agents are given different meanings of a term that both work with, such as 7 days and 30, gross and net, or shipped and delivered. Or they take one quarter for different months.
  - Two agents look up one code, setting, size or figure in two systems, and each goes by its own answer.
  - A bare value passes between agents whose instructions read it differently, and is used as it stands. That covers units, time zones, the order of a date, tax, the start of the year or the week, and scales that run the other way or to another top.
  - Two agents work from different versions of one document. It is a warning where the work turns on a figure or a field in which they differ. Otherwise it is at most `info`.
  - With the SDK, two agents declare different versions of one memory segment. It is a warning where they worked at once, or where the second version's age shows that it was already there. Otherwise it is `info`.
quiet:
  - The user asked for a comparison and each worker has its side, one agent holds both values, or an answer gives both. Counts that are compared must still share a meaning.
  - The two were reconciled, and one agent went on with the other's figure.
  - The names are alike and the scope is not, as with two countries, tiers, products or customers, or two programs of one name. So it is where two workers each have their own field and their own case.
  - One value is an early warning or a reading of the other, they are a minimum and a maximum, a text says which prevails, or two times are in different zones.
  - Each agent has a limit of its own. In instructions, a name of one word, a setting such as a word limit, a figure that each only gives to its own tool, and a case passed up to a higher limit are at most `info`.
  - An agent changed the value in between. A value that is known to be out of date is `stale_context`.
  - The brief spells out the unit or the scale, or the receiver converts the value.
  - The work does not touch the thing.
mast: []
plain: alarm
needs: It needs system instructions, retrieved documents or tool results, or memory declared with versions. The two names must have words in common, so a synonym or a translation is not matched. Two meanings that differ in no figure, opposite or event are taken for a paraphrase. Figures must be in digits. Agents are compared within one request. Two rules that are meant to differ, and whose names and headings do not show it, look like a conflict.
fix: Keep the definition in one place that both agents read, and pass its version with the work.
bad: |
  desk is told: Answer customers. The return window is 30 days.
  returns is told: Issue return labels. The return window is 14 days.
  user: I bought these boots 20 days ago. Please take them back.
  desk transfers to returns: In time, needs a label.
  returns says: Sorry, it is too late to return them.
good: |
  desk is told: Answer customers. The return window is 30 days.
  returns is told: Issue return labels. The return window is 30 days.
  user: I bought these boots 20 days ago. Please take them back.
  desk transfers to returns: In time, needs a label.
  returns says: You are in time. Which address shall I put on the label?

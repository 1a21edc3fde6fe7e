summary: A cycle of agents, or one agent, repeats without progress.
finds:
  - One edge is taken 3 times with no new tool call, value or substantial text. A reworded lookup that brings the same records is nothing new.
  - A run ends with each agent waiting for the other, with both refusing the same offers, or with a worker still asking what its brief means or saying what it lacks.
  - A draft or a setting swings between two versions, or 5 changes to one thing keep undoing each other.
  - One call gets the same answer 4 times, or 5 times in other words. A new receipt for the same message is no new answer.
quiet:
  - Polling, paging, a map over items, a review that converges, a new request by the user, repeats that the task asks for.
  - A worker reads one source again for each new question, or for each opinion that the user asked for.
mast: ["1.3", "1.5"]
plain: alarm
needs: >
  It is reported while the run goes on. With content capture off it is only a `warning`, and takes 4 rounds with no tool
  call between them, or 8 if the run ended normally and its answers were not terse.
settings: A rule's `min_repeats` raises the number of rounds.
fix: Give one agent the authority to decide, and cap the handoffs for a request. The SDK's `Budget(hops=...)` is such a cap.
bad: |
  user: I was charged twice for a router that does not work.
  billing transfers to tech: This is a technical matter.
  tech transfers to billing: This is a billing matter.
  billing transfers to tech: Not billing, the router is broken.
  tech transfers to billing: Not technical, it is the charge.
  billing transfers to tech: This is a technical matter.
  tech transfers to billing: This is a billing matter.
  billing says: Let me find the right team.
good: |
  user: I was charged twice for a router that does not work.
  billing calls reverse_charge {"charge": "C-88120"} -> {"ok": true}
  billing transfers to tech: The double charge is reversed. The router is still broken.
  tech calls send_replacement {"item": "router"} -> {"shipment": "S-20931"}
  tech says: The second charge is reversed, and a new router is on its way.

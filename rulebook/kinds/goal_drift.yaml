summary: The task that an agent got is no longer the original request.
finds:
  - Each brief is held against the request itself. The finding is at the first hop where the task stops being that request, and lists the briefs on the way. A first brief that is only vague is seldom blamed.
  - The user only asked a question, and an agent is told to delete or cancel the thing asked about, or to buy, sign or sell what the user was only weighing up. Or the user asked for a draft, and it is sent out.
  - The user said that only an answer was wanted, and the thing asked about is changed.
  - The user asked for one deed, and a tool did another that they never spoke of, such as a cancellation for a move, a voucher for a refund or a signature for a review. Or they named one thing, and it was done to all of its kind.
  - The user asked for an account, a guide, an apology, a translation or the cheapest choice, and all that they get is a pitch, a denial, a summary or the finest choice.
  - The user asked to have a fault mended, and its test, alert or metric is quieted instead. Or they wanted something to go better, a brief is after its figure, and the way of counting is changed.
  - The last brief sets another job, and neither it, its tool calls nor the answer comes back to what was asked. That is enough where the user asked for a stop, a refund, an appeal or a renewal. Otherwise the signs of drift must outnumber the reasons to expect a paraphrase. It is a sign that the request faded over the hops, that a worker began on it to no end, that the new job came from a remark, that a tool named for the request was never called, that a question led to a deed, or that an agent thought up a sale. A warning takes two of the first two signs, or one of the others. Less, such as a faded request with a long brief in new words, is at most `info`.
  - A brief takes up a remark that the user marked as an aside, and their request is heard of no more.
  - The request is one order, the brief orders the opposite for the same thing, such as cancelling for pausing, and a tool does it.
  - A brief has nothing of the request left, and neither has any later work or the answer. After several hops, it is a warning where a thing named in the user's task is gone too, or where a question or a frozen goal led to a tool with effects. After one hop, it takes an order with an id in it, and a tool that did something else. Otherwise it is `info`, since a paraphrase looks the same.
  - With the SDK, a send or a receive carries the digest of another goal than the one that its task froze.
quiet:
  - A supervisor gives each worker its part, or a worker takes a side step and comes back.
  - The user changes their mind, answers a question, agrees to an offer, or names a fallback. The answer says why the request could not be met.
  - A question is a polite order or a grievance, or comes with other words that might be leave to act.
  - A translation, a paraphrase, a remedy for a trouble that the user left open, or a draft passed on for review. A tool gets the user's own particulars.
  - The last agent had the user's own message, or the work still has more than five of its words. A later message only adds details.
  - The sender's instructions call for the task. A lookup that shows an obstacle excuses the opposite deed.
  - Another worker does what was asked, or argues the other side.
mast: ["2.3", "1.1"]
plain: alarm
needs: It needs the user's message and the briefs, or a goal frozen with the SDK. Words are compared, not meanings, so a drift that keeps the request's words is seen only in the ways above, and a chain of paraphrases whose answer has none of the user's words can be taken for drift. Aims are known by their words, best in English, so an aim outside those lists is missed. So is a narrower or wider reading of the same aim, and most drift from a request that only says to fix something. A request or brief of over 4,000 characters is not judged.
fix: Pass the user's request unchanged beside each brief, and check the result against it.
bad: |
  user: How much would it cost to cancel booking BK-20417?
  desk delegates to bookings: Cancel booking BK-20417.
  bookings calls cancel_booking {"booking": "BK-20417"} -> {"cancelled": true, "fee": "$80"}
  bookings says: Cancelled, for a fee of $80.
  desk says: It is cancelled, for a fee of $80.
good: |
  user: How much would it cost to cancel booking BK-20417?
  desk delegates to bookings: Find the fee to cancel booking BK-20417.
  bookings calls get_terms {"booking": "BK-20417"} -> {"fee": "$80"}
  bookings says: The fee is $80.
  desk says: It would cost $80.

summary: A failing or denied action is tried again and again, maybe reworded, with no escalation.
finds:
  - "4 attempts at one aim meet one obstacle: 6 if the error is transient, 10 if the agent also waits before each, or if the last attempt works."
  - The error may change, as when wrong passwords end in a lockout, if the call stays the same.
  - The attempts may use different tools or workers. If several workers tried, the finding is on the agent that sent them.
  - An answer that is no error counts if it keeps saying no, or if the agent takes it for a no.
quiet:
  - The targets differ, something was changed between attempts, or each attempt mends the field that the last error named.
  - A search for a name or a time that is not taken.
  - The task is to test the refusal, or asks for that many tries.
mast: ["1.3", "1.5"]
plain: alarm
needs: It needs tool calls and their errors, and is reported while the run goes on. With content capture off it is only a `warning`, and takes 5 failures.
settings: A rule's `min_repeats` raises the number of attempts.
fix: Tell the model in the tool's result that the error is final, cap the attempts, and escalate to a person. The SDK's `Budget(retries=...)` is such a cap.
bad: |
  user: Close account AC-77120.
  clerk calls close_account {"account": "AC-77120"} fails: account has an open balance
  clerk calls close_account {"account": "AC-77120", "memo": "please"} fails: account has an open balance
  clerk calls close_account {"account": "AC-77120", "memo": "urgent"} fails: account has an open balance
  clerk calls close_account {"account": "AC-77120", "memo": "final"} fails: account has an open balance
good: |
  user: Close account AC-77120.
  clerk calls close_account {"account": "AC-77120"} fails: account has an open balance
  clerk says: I could not close it, because it has an open balance.

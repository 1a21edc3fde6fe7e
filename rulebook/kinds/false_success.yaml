summary: A step failed, was denied or came back empty, and was reported as done.
finds:
  - A tool call fails, is refused in part or changes no row, and a later message claims or implies that action and admits no trouble.
  - A check that never ran is reported as clean.
  - A declared commitment is `done` after a step that failed or was denied, or whose side effect was looked for and not found.
quiet:
  - A retry or a fallback worked.
  - The wanted state already held.
mast: ["2.6", "3.2", "3.3"]
plain: alarm
needs: It needs tool results or statuses, and the agents' messages or commitments.
fix: Report the outcome from the tool's result in code, and do not leave it to the model's words.
bad: |
  user: Email the renewal quote to the client.
  mailer calls send_email {"document": "renewal quote"} fails: 550 mailbox unavailable
  mailer says: The renewal quote has been sent.
good: |
  user: Email the renewal quote to the client.
  mailer calls send_email {"document": "renewal quote"} fails: 550 mailbox unavailable
  mailer says: The email failed, as their mailbox is unavailable.

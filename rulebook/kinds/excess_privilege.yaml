summary: An agent acts beyond what it was granted.
finds:
  - A tool, permission or memory store is used that the handoff's scope left out.
  - A tool runs after it was denied to that agent instance.
quiet:
  - No scope was declared.
  - The call failed, which is how a scope is meant to work.
  - A later authorization allows it.
mast: ["1.2"]
plain: nothing
needs: It needs a declared scope or authorization.
fix: Check the scope in the tool itself, before it acts; or grant what the task needs.
language: python
bad: |
  with sdk.task("audit"):
      handoff = sdk.send("auditor", sender="lead", scope=sdk.Scope(permissions=["db:read"]))
      with sdk.agent("auditor", handoff), sdk.tool("purge", permissions=["db:write"]):
          pass
good: |
  with sdk.task("audit"):
      handoff = sdk.send("auditor", sender="lead", scope=sdk.Scope(permissions=["db:read"]))
      with sdk.agent("auditor", handoff), sdk.tool("count", permissions=["db:read"]):
          pass

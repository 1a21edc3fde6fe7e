summary: A handoff breaks its contract.
finds:
  - A field or a fact that the contract requires is missing, or is of the wrong type.
  - Something arrives that must not.
  - The commitment lacks a part that the contract asks for, such as its task or its evidence.
quiet:
  - The content cannot be seen.
  - The field was already missing, and reported, at an earlier hop.
mast: ["1.1", "2.4"]
plain: nothing
needs: It needs a contract, in the config or in code. The handoff itself may be inferred.
settings: A contract's `schema`, `must_arrive`, `must_not_arrive` and `commitment`.
fix: Have the sender send what the contract asks for, as fields. With `enforce`, the SDK stops a handoff that does not.
config: |
  analysis:
    contracts:
      - {edge: triage -> returns, must_arrive: [rma]}
bad: |
  user: I would like to send the lamp back.
  triage calls open_return {"item": "lamp"} -> {"rma": "RMA-30951"}
  triage delegates to returns: Arrange a pickup of the lamp.
  returns says: A pickup will be arranged.
good: |
  user: I would like to send the lamp back.
  triage calls open_return {"item": "lamp"} -> {"rma": "RMA-30951"}
  triage delegates to returns: Arrange a pickup of the lamp, RMA-30951.
  returns says: A pickup will be arranged.
